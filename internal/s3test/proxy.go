package s3test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"
)

// A Fault handles a request in the server's place. It may pass it on.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// A Proxy stands before a Server and injects a Fault into every request.
type Proxy struct {
	Endpoint string

	requests atomic.Int64
	front    *httptest.Server
	back     *http.Transport
}

// Proxy starts a proxy on loopback.
func (s *Server) Proxy(fault Fault) *Proxy {
	p := &Proxy{back: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}
	target, _ := url.Parse(s.Endpoint)
	server := &httputil.ReverseProxy{Transport: p.back, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host // which the client signed
	}}
	p.front = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		fault(w, r, server)
	}))
	p.Endpoint = p.front.URL
	return p
}

// Requests returns how many requests have come.
func (p *Proxy) Requests() int { return int(p.requests.Load()) }

// Close stops the proxy.
func (p *Proxy) Close() {
	p.front.CloseClientConnections()
	p.front.Close()
	p.back.CloseIdleConnections()
}

// Pass is no fault.
func Pass(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // until then, the client's leaving goes unnoticed
	<-r.Context().Done()
}

// Drop closes the connection with no answer.
func Drop(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// Fail answers 503 and repeats the request's headers, as a careless gateway may.
func Fail(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	http.Error(w, fmt.Sprint(r.Header["X-Amz-Security-Token"], r.Header["Authorization"]), http.StatusServiceUnavailable)
}

// Delay passes each request on after d.
func Delay(d time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		select {
		case <-time.After(d):
			server.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

// Halfway sends half of each successful answer, and then goes on with then.
func Halfway(then Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		body := answer.Body.Bytes()
		if answer.Code != http.StatusOK || len(body) == 0 {
			_, _ = w.Write(body)
			return
		}
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		then(w, r, server)
	}
}
