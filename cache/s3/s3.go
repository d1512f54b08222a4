// Package s3 keeps a cache's remote tier on S3-compatible storage. It is apart
// from package cache so that other programs do not link an S3 client.
//
// A program lets its users choose the bucket with one option:
//
//	compute.NewContext(compute.WithCache(s3.FromEnv()))
package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/clkit/clkit/cache"
)

// A Store is a [cache.Store] under a prefix of a bucket.
type Store struct {
	client    minio.Core
	transport *http.Transport
	keys      *keychain
	bucket    string
	prefix    string // empty, or with a last slash
}

var _ cache.Store = (*Store)(nil)

// String returns the store's URL and its endpoint.
func (s *Store) String() string {
	return fmt.Sprintf("s3://%s/%s at %s", s.bucket, s.prefix, s.client.EndpointURL())
}

// Close drops idle connections. The Store stays usable, and the error is always nil.
func (s *Store) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}

// Get implements [cache.Store]. Amazon S3 tells a missing object from a
// forbidden one only to those who may list the bucket.
func (s *Store) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	body, _, _, err := s.client.GetObject(ctx, s.bucket, s.prefix+name, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, &fs.PathError{Op: "get", Path: name, Err: fs.ErrNotExist}
	}
	return body, s.explain(ctx, err)
}

// Put implements [cache.Store], with one request whatever the size.
func (s *Store) Put(ctx context.Context, name string, data []byte) error {
	_, err := s.client.Client.PutObject(ctx, s.bucket, s.prefix+name, bytes.NewReader(data), int64(len(data)),
		minio.PutObjectOptions{DisableMultipart: true, SendContentMd5: true, DisableContentSha256: true})
	return s.explain(ctx, err)
}

// List implements [cache.Store]. It holds one page of names at a time.
func (s *Store) List(ctx context.Context, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		opts := minio.ListObjectsOptions{Prefix: s.prefix + prefix, Recursive: true, FetchOwner: new(false)}
		for object := range s.client.ListObjectsIter(ctx, s.bucket, opts) {
			if object.Err != nil {
				yield("", s.explain(ctx, object.Err))
				return
			}
			if !yield(strings.TrimPrefix(object.Key, s.prefix), nil) {
				return
			}
		}
		if err := ctx.Err(); err != nil { // the client ends such a listing as if it were complete
			yield("", err)
		}
	}
}

// maxMessage is how much of a server's message is repeated.
const maxMessage = 200

// explain adds the fix to an error. It keeps only the text, less the secrets
// that a server may echo, so that nothing in it passes for a missing object.
func (s *Store) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	answer := minio.ToErrorResponse(err)
	if answer.StatusCode == 0 {
		return errors.New(s.keys.redact(err.Error()))
	}
	text := fmt.Sprintf("the server answered %d %.*q: %.*q", answer.StatusCode, maxMessage, s.keys.redact(answer.Code), maxMessage, s.keys.redact(err.Error()))
	switch denied := answer.StatusCode == http.StatusForbidden || answer.StatusCode == http.StatusUnauthorized; {
	case answer.Code == minio.NoSuchBucket:
		text += fmt.Sprintf("; create the bucket %q or correct its name", s.bucket)
	case denied && s.keys.anonymous():
		text += "; " + s.keys.whyAnonymous()
	case denied:
		text += "; check the credentials, and that they may list, read and, for uploads, write the bucket"
	case answer.Region != "":
		text += fmt.Sprintf("; check that AWS_REGION is the bucket's, %.*q", maxMessage, s.keys.redact(answer.Region))
	}
	return errors.New(text)
}
