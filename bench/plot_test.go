package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestAJobCountsBesideItsBestPeer(t *testing.T) {
	rows, err := readRatios(strings.NewReader("sum,small,slow,9\r\nsum,small,quick,0.5\r\nsum,large,slow,8"))
	if err != nil || len(rows) != 1 {
		t.Fatal(rows, err)
	}
	if got := fmt.Sprintf("%v %.2f", rows[0].peers, rows[0].mean()); got != "map[large:slow small:quick] 2.00" {
		t.Error(got)
	}
	if _, err := readRatios(strings.NewReader("sum,small,slow,0")); err == nil {
		t.Error("a ratio of 0 passes")
	}
}
