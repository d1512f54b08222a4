package main

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAgainstGo(t *testing.T) {
	const rows, width, k = 101, 3, 5
	data, random, query := make([]float32, rows*width), rand.New(rand.NewPCG(1, 1)), [width]float64{1, 0, 2}
	for i := range data[width:] { // the last row is all zeros
		data[i] = float32(random.NormFloat64())
	}
	var want []match
	for row := range int64(rows - 1) {
		var dot, squares float64
		for i, x := range data[row*width:][:width] {
			dot, squares = dot+float64(x)*query[i], squares+float64(x*x)
		}
		want = append(want, match{row, float32(math.Acos(dot/math.Sqrt(5*squares)) * 180 / math.Pi)})
	}
	slices.SortFunc(want, func(a, b match) int { return cmp.Compare(a.Degrees, b.Degrees) })

	vectors, err := compute.Upload(t.Context(), testenv.Context(t), data)
	check(t, err)
	x, err := newIndex(t.Context(), vectors, width)
	check(t, err)
	_, err = x.search(t.Context(), []float32{1, 0, 2}, k) // a slow machine compiles for longer than a request may take
	check(t, err)
	post := func(body string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		x.handler().ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/search", strings.NewReader(body)))
		return w
	}
	var got []match
	check(t, json.NewDecoder(post(`{"vector": [1, 0, 2], "k": 5}`).Body).Decode(&got))
	if !slices.EqualFunc(got, want[:k], func(a, b match) bool { return a.Row == b.Row && math.Abs(float64(a.Degrees-b.Degrees)) < 0.01 }) {
		t.Errorf("got %v, want %v", got, want[:k])
	}
	for _, body := range []string{`{`, `{"vector": [1], "k": 1}`, `{"vector": [0, 0, 0], "k": 1}`, `{"vector": [1, 0, 2], "k": 99}`} {
		if w := post(body); w.Code != http.StatusBadRequest {
			t.Errorf("%s: status %d", body, w.Code)
		}
	}
}
