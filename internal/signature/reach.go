package signature

import "slices"

// statement is a range of tokens at file scope, with the semicolon last.
type statement struct{ start, end int }

// reachable returns the typedefs and struct definitions that the words may
// lead to, in order, so that a large source's other types cost nothing.
func reachable(tokens []token, m macros, words []token) []statement {
	declaring := map[string][]statement{}
	for _, s := range typeStatements(tokens) {
		for i := s.start; i < s.end; i++ {
			t := tokens[i]
			if t.kind != word || !t.atTop() && textAt(tokens, i-1) != "struct" || isCommonWord(t.text) {
				continue
			}
			name := t.text
			if m[name] != nil && m.skipAttribute(tokens, i, 0) == i {
				name = "" // a macro may make any name
			}
			declaring[name] = append(declaring[name], s)
		}
	}
	var found []statement
	seenWords, seenStatements := map[string]bool{}, map[statement]bool{}
	for queue := append([]token{{kind: word}}, words...); len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if t.kind != word || seenWords[t.text] {
			continue
		}
		seenWords[t.text] = true
		for _, d := range m[t.text] {
			queue = append(queue, d.body...)
		}
		for _, s := range declaring[t.text] {
			if !seenStatements[s] {
				seenStatements[s] = true
				found = append(found, s)
				queue = append(queue, tokens[s.start:s.end]...)
			}
		}
	}
	slices.SortFunc(found, func(a, b statement) int { return a.start - b.start })
	return found
}

func typeStatements(tokens []token) []statement {
	var statements []statement
	start, declaresType := 0, false
	for i, t := range tokens {
		switch {
		case t.inFunction:
			start, declaresType = i+1, false
		case t.parens == 0 && (t.text == "typedef" || t.text == "{"):
			declaresType = true
		case t.atTop() && t.text == ";":
			if declaresType {
				statements = append(statements, statement{start, i + 1})
			}
			start, declaresType = i+1, false
		}
	}
	return statements
}

// isCommonWord picks out the words that would link unrelated declarations.
func isCommonWord(text string) bool {
	return text == "typedef" || isAggregateKeyword(text) || isAttributeKeyword(text) ||
		isQualifier(text) || builtin(normalName(text)) != nil
}
