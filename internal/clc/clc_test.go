package clc

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNormalise(t *testing.T) {
	for text, want := range map[string]string{
		"": "\n", "a": "a\n", "a\n": "a\n", "\ufeff\ufeffa\r\nb\rc\r": "a\nb\nc\n", "a\r\r\n\ufeff": "a\n\n\ufeff\n",
	} {
		if got := string(Normalise([]byte(text))); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestLines(t *testing.T) {
	for text, want := range map[string]string{
		" a \t b \n\nc\n":              "a b||c",
		"a/* x\ny */b // c\nd\n":       "a b|d",
		"a\\\nb\\ \t\nc??/\nd\n":       "abcd",
		"// a \\\nb\nc\n":              "|c",
		"/\\\n* a *\\\n/ b\n":          "b",
		"??=??(??)??<??>??!??'??-??\n": "#[]{}|^~??",
		"?\\\n?=\n":                    "??=",
		`"a  /* \" b" '"' c` + "\n":    `"a  /* \" b" '"' c`,
		"don't /* a\nb\n":              "don't /* a|b",
		"é\u00a0b\u3000\n":             "é b",
		"a\\\n":                        "a",
	} {
		var lines []string
		r := Reader{Text: text}
		for r.Pos < len(text) {
			lines = append(lines, r.Line())
		}
		if got := strings.Join(lines, "|"); got != want || r.OpenComment {
			t.Errorf("%q reads as %q, want %q; open comment: %v", text, got, want, r.OpenComment)
		}
	}
}

func TestOpenComment(t *testing.T) {
	r := Reader{Text: "a /**/ /*/ b\nc\n"}
	if line := r.Line(); line != "a" || !r.OpenComment || r.CommentAt != 7 || r.Pos != len(r.Text) {
		t.Errorf("read %q and left %+v", line, r)
	}
}

func TestDirectiveWithMessage(t *testing.T) {
	for _, hash := range []string{"#", "%:", "??=", "%\\\n:"} {
		r := Reader{Text: hash + "warn\\\ning  use */*.cl\\\n!\n% :\n"}
		if !r.AcceptHash() || r.Identifier() != "warning" || r.RawLine() != "  use */*.cl!" || r.AcceptHash() || r.Line() != "% :" {
			t.Errorf("misread %+v", r)
		}
	}
}

func textsOf(tokens iter.Seq[Token]) string {
	var texts []string
	for t := range tokens {
		texts = append(texts, t.Text)
	}
	return strings.Join(texts, " ")
}

// A change to the last column changes users' cache keys.
func TestTokens(t *testing.T) {
	for _, test := range []struct{ text, tokens, keyTokens string }{
		{"a+++b->c", "a ++ + b -> c", "a + + + b - > c"},
		{"a<<=b-==c##d", "a <<= b -= = c ## d", "a << = b - == c ## d"},
		{"1e+5f-.5+0x1p-3.x", "1e+5f - .5 + 0x1p-3.x", "1e + 5f - . 5 + 0x1p - 3.x"},
		{"f(...)%:%:<:", "f ( ... ) %:%: <:", "f ( . . . ) % : % : < :"},
		{`$é+caf\u00e9`, `$é + caf\u00e9`, `$é + caf \ u00e9`},
		{`L"a\"+"'\''"b+\`, `L "a\"+" '\'' "b+\`, `L "a\"+" '\'' "b+\`},
		{"a\x01b", "a b", "a \x01 b"},
	} {
		if got := textsOf(Tokens(test.text)); got != test.tokens {
			t.Errorf("Tokens(%q) = %q, want %q", test.text, got, test.tokens)
		}
		if got := textsOf(KeyTokens(test.text)); got != test.keyTokens {
			t.Errorf("KeyTokens(%q) = %q, want %q", test.text, got, test.keyTokens)
		}
	}
}

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		"<:": "[", "%:%:": "##", "<<": "<<", `caf\u00e9`: "café", `incl\u0075de`: `incl\u0075de`, `"\u00e9"`: `"\u00e9"`,
	} {
		if tokens := slices.Collect(Tokens(text)); len(tokens) != 1 || tokens[0].Canonical() != want {
			t.Errorf("%q gives %+v, want %q", text, tokens, want)
		}
	}
}

// Comments, trigraphs, continued lines and the way of saving change no token.
func TestSpellingChangesNoToken(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	trigraphs := map[rune]string{'#': "??=", '[': "??(", '|': "??!", '\\': "??/"}
	for range 2000 {
		var want []string
		plain := ""
		for range random.IntN(12) {
			token := pick("a", "é_1", `caf\u00e9`, "1e+5", ".5f", "#", "##", "[", "||", "<<=", "/", "*", "...", `"/* \" //"`, `'\''`)
			want = append(want, token)
			plain += token + pick(" ", "\t\f", "\u00a0", "\n", " /* ' \n * */", " // \" /*\n")
		}
		saved := pick("", "\ufeff")
		for _, c := range plain {
			saved += pick("", "", "", "\\\n", "\\ \n", "??/\n")
			if trigraphs[c] != "" && random.IntN(2) == 0 {
				saved += trigraphs[c]
			} else {
				saved += string(c)
			}
		}
		saved = strings.ReplaceAll(saved, "\n", pick("\n", "\r\n", "\r"))

		var got []string
		for r := (Reader{Text: string(Normalise([]byte(saved)))}); r.Pos < len(r.Text); {
			for token := range Tokens(r.Line()) {
				got = append(got, token.Text)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q gives %q, want %q", saved, got, want)
		}
	}
}

func TestTokensCoverAnyText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const alphabet = " \t1e+.ua\\\"'%:<=#\xc2\xa0\xff"
	for range 5000 {
		data := make([]byte, random.IntN(16))
		for i := range data {
			data[i] = alphabet[random.IntN(len(alphabet))]
		}
		text := string(data)
		for _, tokens := range []iter.Seq[Token]{Tokens(text), KeyTokens(text)} {
			end := 0
			for token := range tokens {
				gap := text[end:token.Offset]
				if end = token.End(); token.Text == "" || text[token.Offset:end] != token.Text || strings.Trim(gap, " \t") != "" || token.Spaced != (gap != "") {
					t.Fatalf("%q has %+v after %q", text, token, gap)
				}
			}
			if strings.Trim(text[end:], " \t") != "" {
				t.Fatalf("%q loses %q", text, text[end:])
			}
		}
	}
}
