package algo

import (
	"regexp"
	"strings"
)

// MaxExpression is far above real use.
const MaxExpression = 8 << 10

var (
	characterLiteral = regexp.MustCompile(`'(\\x[0-9a-fA-F]+|\\[0-7]+|\\[abfnrtv'"\\?]|[ -&(-\[\]-~])'`)
	// notExpression matches statements, directives, comments and strings, in any spelling.
	notExpression = regexp.MustCompile(`[^\t\n\r -~]|[;{}#\\"'$@` + "`" + `]|/[/*]|<[%:]|[%:]>|%:|\?\?|\b(_Pragma|_*asm_*)\b`)

	argumentName = regexp.MustCompile(`^[A-Za-z]\w{0,63}$`)
	reservedName = regexp.MustCompile(`^(i|clkit_\w*|(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|` +
		`bool|void|signed|unsigned|size_t|true|false|const|volatile|restrict|static|extern|inline|auto|register|` +
		`struct|union|enum|typedef|sizeof|vec_step|asm|if|else|for|while|do|switch|case|default|break|continue|goto|return|` +
		`kernel|global|local|constant|private|generic|read_only|write_only|read_write|pipe)$`)
)

// checkExpression makes sure that text cannot leave the parentheses that it is put in.
func checkExpression(what, text string) error {
	if len(text) > MaxExpression {
		return Invalid("the %s has %d bytes, and the limit is %d", what, len(text), MaxExpression)
	}
	if strings.TrimSpace(text) == "" {
		return Invalid("the %s is empty", what)
	}
	bare := characterLiteral.ReplaceAllString(text, " 0 ")
	if found := notExpression.FindString(bare); found != "" {
		return Invalid("the %s %q holds %+q; write one OpenCL C expression, without comments", what, text, found)
	}
	if !balanced(bare) {
		return Invalid("the brackets of the %s %q do not match", what, text)
	}
	return nil
}

func balanced(text string) bool {
	var closers []rune
	for _, r := range text {
		switch r {
		case '(':
			closers = append(closers, ')')
		case '[':
			closers = append(closers, ']')
		case ')', ']':
			if len(closers) == 0 || closers[len(closers)-1] != r {
				return false
			}
			closers = closers[:len(closers)-1]
		}
	}
	return len(closers) == 0
}

func checkArgumentName(name string) error {
	if !argumentName.MatchString(name) {
		return Invalid("%q cannot name an argument; use a letter and then up to 63 letters, digits and underscores", name)
	}
	if reservedName.MatchString(name) {
		return Invalid("%q cannot name an argument, as it is reserved", name)
	}
	return nil
}
