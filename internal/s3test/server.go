// Package s3test gives tests and benchmarks a real S3 server on loopback, and a
// proxy that injects faults in front of it.
package s3test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	// Bucket exists on every Server.
	Bucket = "clkit"

	loopback   = "127.0.0.1"
	startLimit = 2 * time.Minute
)

// Keys are a user's credentials.
type Keys struct{ ID, Secret string }

// A Server is a SeaweedFS process with its own directory and credentials.
type Server struct {
	Endpoint       string
	Writer, Reader Keys

	dir     string
	ports   portBlock
	sockets []string // which SeaweedFS puts in /tmp whatever it is told
	cmd     *exec.Cmd
	log     bytes.Buffer
	exited  chan struct{}
}

// Start runs the weed program and returns once it stores objects, which takes
// about 15 idle seconds.
func Start(ctx context.Context, weed string) (_ *Server, err error) {
	s := &Server{Writer: Keys{rand.Text(), rand.Text()}, Reader: Keys{rand.Text(), rand.Text()}, exited: make(chan struct{})}
	if s.ports, err = claimPorts(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "clkit-s3-"); err != nil {
		return nil, errors.Join(err, s.ports.Close())
	}
	if err = s.prepare(weed); err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, s.ports.Close(), os.RemoveAll(s.dir))
	}
	go func() {
		_ = s.cmd.Wait() // it only ever ends by a signal or a failure
		close(s.exited)
	}()
	if err := s.awaitBucket(ctx); err != nil {
		err = errors.Join(err, s.Stop())
		return nil, fmt.Errorf("starting %s: %w\n%s", weed, err, s.log.Bytes()[max(s.log.Len()-4000, 0):])
	}
	return s, nil
}

func (s *Server) prepare(weed string) error {
	weed, err := exec.LookPath(weed)
	if err == nil {
		weed, err = filepath.Abs(weed)
	}
	if err != nil {
		return err
	}
	users := fmt.Sprintf(`{"identities": [
		{"name": "writer", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "List", "Write"]},
		{"name": "reader", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Read", "List"]}]}`,
		s.Writer.ID, s.Writer.Secret, s.Reader.ID, s.Reader.Secret)
	if err := os.WriteFile(filepath.Join(s.dir, "users.json"), []byte(users), 0o600); err != nil {
		return err
	}
	args := []string{
		"-logtostderr", "server", "-dir=.", "-ip=" + loopback, "-ip.bind=" + loopback, "-master.peers=none",
		"-master.telemetry=false", "-master.volumeSizeLimitMB=2048", "-volume.max=32", "-volume.minFreeSpace=0",
		"-filer", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=users.json", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0", "-s3.iam=false",
	}
	for i, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"} {
		port := s.ports.first + i
		args = append(args, fmt.Sprintf("-%s=%d", flag, port))
		if service, found := strings.CutSuffix(flag, ".port.grpc"); found {
			s.sockets = append(s.sockets, fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", service, port))
		}
		s.Endpoint = "http://" + address(port)
	}
	s.cmd = exec.Command(weed, args...)
	s.cmd.Dir, s.cmd.Stdout, s.cmd.Stderr = s.dir, &s.log, &s.log
	s.cmd.Env = []string{"HOME=" + s.dir, "TMPDIR=" + s.dir} // none of the user's settings, keys or proxies
	dieWithParent(s.cmd)
	return nil
}

func (s *Server) awaitBucket(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	transport, err := minio.DefaultTransport(false)
	if err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	client, err := minio.New(strings.TrimPrefix(s.Endpoint, "http://"), &minio.Options{
		Creds: credentials.NewStaticV4(s.Writer.ID, s.Writer.Secret, ""), Region: "us-east-1", Transport: transport, MaxRetries: 1,
	})
	if err != nil {
		return err
	}
	write := func() error {
		_, err := client.PutObject(ctx, Bucket, "ready", strings.NewReader("1"), 1, minio.PutObjectOptions{})
		return err
	}
	for {
		_ = client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // the write below is the test
		// A new server takes one write at once, and holds the next until it has warmed up.
		if err = write(); err == nil {
			return write()
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-s.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		}
	}
}

// Stop ends the server and removes its data.
func (s *Server) Stop() error {
	_ = s.cmd.Process.Kill() // it may have exited
	<-s.exited
	for _, socket := range s.sockets {
		_ = os.Remove(socket) // not every version makes them
	}
	return errors.Join(s.ports.Close(), os.RemoveAll(s.dir))
}

// NewURL returns an s3:// URL under which nothing is stored yet.
func NewURL() string { return "s3://" + Bucket + "/" + strings.ToLower(rand.Text()) }

// Env returns the variables that lead a program to url on this server as the
// writer, and away from the user's own AWS settings.
func (s *Server) Env(url string) []string {
	return []string{
		"CLKIT_REMOTE=" + url, "CLKIT_REMOTE_METADATA=false",
		"AWS_ENDPOINT_URL=" + s.Endpoint, "AWS_ENDPOINT_URL_S3=", "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=" + s.Writer.ID, "AWS_SECRET_ACCESS_KEY=" + s.Writer.Secret, "AWS_SESSION_TOKEN=",
		"AWS_PROFILE=", "AWS_CONFIG_FILE=" + filepath.Join(s.dir, "none"), "AWS_SHARED_CREDENTIALS_FILE=" + filepath.Join(s.dir, "none"),
	}
}
