package tune

import (
	"math/rand/v2"
	"testing"
)

func TestSearchOrder(t *testing.T) {
	params := []Param{{"A", []int{1, 2, 3}}, {"B", []int{1, 2, 3, 4}}}
	s := search{Tuning: Tuning{Params: params}, tried: map[string]bool{}, best: Trial{Choice: Defaults(params)}}
	random := rand.New(rand.NewPCG(1, 1))
	for choice := s.best.Choice; choice != nil; choice = s.next(random) {
		if neighbour := choice["A"] == 1 || choice["B"] == 1; neighbour != (len(s.trials) < 6) || s.tried[choice.String()] {
			t.Fatalf("%v comes after %v", choice, s.trials)
		}
		s.trials, s.tried[choice.String()] = append(s.trials, Trial{Choice: choice}), true
	}
	if len(s.trials) != 12 {
		t.Errorf("only %v were tried", s.trials)
	}
}
