package helper

func Outer(n int) int { return inner(n) }

func inner(n int) int {
	defer func() {}() // want "no defer"
	return n
}
