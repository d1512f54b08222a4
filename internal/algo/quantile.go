package algo

import "math"

// QuantilePlace returns the ranks on either side of a quantile of n elements, and how far it lies from the first to the second.
func QuantilePlace(q float64, n int) (below, above int, t float64) {
	whole, t := math.Modf(float64(q * float64(n-1))) // rounded, or arm64 fuses it with a subtraction in Modf
	return int(whole), min(int(whole)+1, n-1), t
}
