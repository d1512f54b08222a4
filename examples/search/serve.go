package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"
)

const (
	requestTime  = 10 * time.Second
	requestBytes = 1 << 20
)

func (x *index) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /search", x.serveSearch)
	mux.HandleFunc("GET /counters", func(w http.ResponseWriter, _ *http.Request) { reply(w, x.context.Counters()) })
	return mux
}

func (x *index) serveSearch(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Vector []float32
		K      int
	}
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, requestBytes)).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), requestTime)
	defer cancel()
	switch matches, err := x.search(ctx, request.Vector, request.K); {
	case errors.Is(err, errBadQuery):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		reply(w, matches)
	}
}

func reply[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the client may have gone
}
