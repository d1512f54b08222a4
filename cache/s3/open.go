package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/clkit/clkit/cache"
)

const (
	envRemote   = "CLKIT_REMOTE"
	envMetadata = "CLKIT_REMOTE_METADATA"

	amazon = "https://s3.amazonaws.com"
	// usualRegion is what servers other than Amazon's expect unless they say otherwise.
	usualRegion = "us-east-1"
	// attempts rides out a dropped connection or a busy server, well within a timeout.
	attempts = 3
)

type config struct {
	endpoint, endpointFrom string
	region                 string
	keys                   *credentials.Value
	metadata, dualStack    bool
}

// An Option changes a setting of [Open]. It overrides the environment.
type Option func(*config)

// Endpoint sets the server, such as "https://s3.example.com:9000".
func Endpoint(url string) Option {
	return func(c *config) { c.endpoint, c.endpointFrom = url, "s3.Endpoint" }
}

// Region sets the bucket's region.
func Region(name string) Option { return func(c *config) { c.region = name } }

// Credentials sets the keys to use, and no others are sought. The session token
// may be empty. With no keys at all, requests are anonymous.
func Credentials(accessKeyID, secretAccessKey, sessionToken string) Option {
	return func(c *config) {
		c.keys = &credentials.Value{AccessKeyID: accessKeyID, SecretAccessKey: secretAccessKey, SessionToken: sessionToken}
	}
}

// MetadataService lets the store ask for the role of its cloud instance,
// container or web identity when it finds no other credentials.
func MetadataService() Option { return func(c *config) { c.metadata = true } }

// FromEnv makes the bucket in CLKIT_REMOTE a cache's remote, as [Open] would open
// it. Without the variable it sets no remote; a bad value fails [cache.Open].
func FromEnv(opts ...Option) cache.Option {
	location := os.Getenv(envRemote)
	if location == "" {
		return nil
	}
	return cache.RemoteFunc(func() (cache.Store, error) {
		s, err := Open(location, opts...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", envRemote, err)
		}
		return s, nil
	})
}

// Open returns the store at a URL of the form s3://bucket/prefix. It contacts
// nothing. The bucket must exist by the first request.
//
// The endpoint comes from AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL, and is
// otherwise Amazon's, with IPv6 if AWS_USE_DUALSTACK_ENDPOINT=true. The region
// comes from AWS_REGION or AWS_DEFAULT_REGION.
//
// Credentials come from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and
// AWS_SESSION_TOKEN, else from AWS_PROFILE's section of the shared files, which
// may hold keys, a role to assume, an SSO login or a command to run. With
// none, requests are anonymous. A metadata service is asked only with
// [MetadataService] or CLKIT_REMOTE_METADATA=true.
func Open(url string, opts ...Option) (*Store, error) {
	bucket, prefix, err := parseLocation(url)
	if err != nil {
		return nil, err
	}
	cfg, err := configFromEnv()
	if err != nil {
		return nil, err
	}
	for _, opt := range opts {
		opt(&cfg)
	}
	endpoint, err := parseEndpoint(cfg.endpoint)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.endpointFrom, err)
	}
	s := &Store{bucket: bucket, prefix: prefix, keys: &keychain{cfg: cfg}}
	if !s3utils.IsAmazonEndpoint(*endpoint) { // Amazon is asked for the bucket's
		cfg.region = cmp.Or(cfg.region, s3utils.GetRegionFromURL(*endpoint), usualRegion)
	}
	secure := endpoint.Scheme == "https"
	if s.transport, err = minio.DefaultTransport(secure); err != nil {
		return nil, err
	}
	s.client.Client, err = minio.New(endpoint.Host, &minio.Options{
		Creds: credentials.New(s.keys), Secure: secure, Region: cfg.region, Transport: s.transport, MaxRetries: attempts,
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.endpointFrom, err)
	}
	// Unasked, the client turns Amazon's hosts into their dual-stack twins, which
	// the private DNS names of a VPC endpoint do not cover.
	s.client.SetS3EnableDualstack(cfg.dualStack || strings.Contains(endpoint.Host, "dualstack."))
	return s, nil
}

func configFromEnv() (c config, err error) {
	c = config{endpoint: amazon, region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))}
	for _, variable := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"} {
		if v := os.Getenv(variable); v != "" {
			c.endpoint, c.endpointFrom = v, variable
		}
	}
	c.dualStack = strings.EqualFold(os.Getenv("AWS_USE_DUALSTACK_ENDPOINT"), "true")
	if v := os.Getenv(envMetadata); v != "" {
		if c.metadata, err = strconv.ParseBool(v); err != nil {
			return c, fmt.Errorf("%s=%q: use true or false", envMetadata, v)
		}
	}
	return c, nil
}

// parseLocation and parseEndpoint never quote a URL, which may hold a password.
func parseLocation(location string) (bucket, prefix string, err error) {
	rest, found := strings.CutPrefix(strings.TrimSpace(location), "s3://")
	bucket, prefix, _ = strings.Cut(rest, "/")
	prefix = strings.Trim(prefix, "/")
	switch {
	case !found:
		return "", "", errors.New("use the form s3://bucket/prefix; a server's address goes in AWS_ENDPOINT_URL")
	case strings.Contains(bucket, ":") || strings.ContainsAny(rest, "@?#"):
		return "", "", errors.New("use the form s3://bucket/prefix, with no credentials, port or query")
	case s3utils.CheckValidBucketName(bucket) != nil:
		return "", "", fmt.Errorf("in s3://bucket/prefix: %w", s3utils.CheckValidBucketName(bucket))
	case prefix == "":
		return bucket, "", nil
	case !fs.ValidPath(prefix) || prefix == ".":
		return "", "", errors.New("in s3://bucket/prefix, no part of the prefix may be empty, . or .., and it must be UTF-8")
	}
	return bucket, prefix + "/", nil
}

func parseEndpoint(endpoint string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(endpoint))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("use the form https://host or http://host:port, with no credentials, path or query")
	}
	return u, nil
}
