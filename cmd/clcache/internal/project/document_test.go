package project

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

// plain returns v as toml.Unmarshal would, as far as fmt shows.
func (v *value) plain() any {
	switch {
	case v.isTable():
		table := map[string]any{}
		for name, field := range v.fields {
			table[name] = field.plain()
		}
		return table
	case v.isList():
		var list []any
		for _, item := range v.items {
			list = append(list, item.plain())
		}
		return list
	}
	return v.text
}

func TestParseAgreesWithTheDecoder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	key := func() string { return pick("a", "b", "'a'", "a.a", "a.b", "b.a", "a.b.a", "a.a.b") }
	valid := 0
	for range 20_000 {
		var lines []string
		for range 1 + random.IntN(5) {
			inline := "{" + key() + "=1," + key() + "='x'}"
			value := pick("1", "0x1_0", "-7", `"s\t"`, "[]", "[1,[2]]", "{}", inline, "["+inline+"]", pick("01", "1__0", "[", "", "'"))
			lines = append(lines, pick("["+key()+"]", "[["+key()+"]]", key()+"="+value, key()+"="+value))
		}
		document := []byte(strings.Join(lines, "\n"))
		var want map[string]any
		err := toml.Unmarshal(document, &want)
		got, m := parse(document)
		switch {
		case (m == nil) != (err == nil):
			t.Fatalf("%s\ngot the mistake %v, want %v", document, m, err)
		case m != nil:
			lineAt(document, m.at) // within the document
		case fmt.Sprint(got.plain()) != fmt.Sprint(want):
			t.Fatalf("%s\ngot %v, want %v", document, got.plain(), want)
		default:
			valid++
		}
	}
	if valid < 2000 {
		t.Errorf("only %d documents were valid", valid)
	}
}
