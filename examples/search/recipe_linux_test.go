package main

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// followDockerfile runs its commands with app in the place of /app.
func followDockerfile(t *testing.T, app string) {
	recipe, err := os.ReadFile("Dockerfile")
	check(t, err)
	for line := range strings.Lines(string(recipe)) {
		command, isRun := strings.CutPrefix(line, "RUN ")
		if !isRun || !strings.Contains(command, "/app/") {
			continue
		}
		words := strings.Fields(command)
		for i := range words {
			words[i] = strings.Replace(words[i], "/app", app, 1)
		}
		cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
		cmd.Dir = "../.."
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
}

func TestTheImageCompilesNothing(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testenv.Is(t, testenv.Oclgrind) {
		t.Skip("it needs the go command, and a device that is not simulated")
	}
	t.Setenv("CLKIT_DEVICE", testenv.Device(t).Index())
	app, empty := t.TempDir(), t.TempDir()
	followDockerfile(t, app)

	service := exec.CommandContext(t.Context(), filepath.Join(app, "search"), "-listen", "127.0.0.1:0")
	service.Env = append(os.Environ(), "CLKIT_STRICT=true", "CLKIT_LAYERS="+filepath.Join(app, "search.bundle"),
		"CLKIT_CACHE_DIR="+filepath.Join(empty, "clkit"), "POCL_CACHE_DIR="+filepath.Join(empty, "pocl"), "CUDA_CACHE_PATH="+filepath.Join(empty, "cuda"))
	service.Stderr = os.Stderr
	stdout, err := service.StdoutPipe()
	check(t, err)
	check(t, service.Start())
	greeting, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	url := "http://" + strings.TrimSpace(strings.TrimPrefix(greeting, "listening on"))

	var matches []match
	var counters compute.Counters
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	found, err := client.Post(url+"/search", "application/json", strings.NewReader(`{"k": 3, "vector": [`+strings.Repeat("-2, ", 63)+`5]}`))
	decode(t, &matches, found, err)
	counted, err := client.Get(url + "/counters")
	decode(t, &counters, counted, err)
	if len(matches) != 3 || counters.Compiles != 0 || counters.BundleHits == 0 {
		t.Errorf("got %v and %+v", matches, counters)
	}
	// Only as it ends can a strict context report what PoCL has compiled at a launch.
	check(t, service.Process.Signal(syscall.SIGTERM))
	check(t, service.Wait())
}

func decode[T any](t *testing.T, into *T, response *http.Response, err error) {
	t.Helper()
	check(t, err)
	check(t, json.NewDecoder(response.Body).Decode(into))
	check(t, response.Body.Close())
}
