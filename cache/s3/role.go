package s3

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

const envSTS = "AWS_ENDPOINT_URL_STS"

// assumeRole asks the security token service (STS) for the role of a profile.
func (k *keychain) assumeRole(cc *credentials.CredContext, profiles map[string]profile, name string, chain []string) (v credentials.Value, err error) {
	p := profiles[name]
	if p["mfa_serial"] != "" {
		return v, unsupported("mfa_serial", name)
	}
	seconds, err := strconv.Atoi(cmp.Or(p["duration_seconds"], "0"))
	if err != nil {
		return v, errors.New("duration_seconds is not a number")
	}
	chain = append(chain, name)
	region := cmp.Or(k.cfg.region, profiles[chain[0]]["region"])
	endpoint, err := stsEndpoint(region)
	if err != nil {
		return v, err
	}

	var role credentials.Provider
	if path := p["web_identity_token_file"]; path != "" {
		token, err := os.ReadFile(path)
		if err != nil {
			return v, fmt.Errorf("web_identity_token_file: %w", err)
		}
		role = &credentials.STSWebIdentity{STSEndpoint: endpoint, RoleARN: p["role_arn"], GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
			return &credentials.WebIdentityToken{Token: k.secret(string(token)), Expiry: seconds}, nil
		}}
	} else {
		source, err := k.roleSource(cc, profiles, p, chain)
		if err != nil {
			return v, err
		}
		role = &credentials.STSAssumeRole{STSEndpoint: endpoint, Options: credentials.STSAssumeRoleOptions{
			AccessKey: source.AccessKeyID, SecretKey: source.SecretAccessKey, SessionToken: source.SessionToken,
			Location: cmp.Or(region, usualRegion), DurationSeconds: seconds,
			RoleARN: p["role_arn"], RoleSessionName: cmp.Or(p["role_session_name"], "clkit"), ExternalID: p["external_id"],
		}}
	}
	if v, err = role.RetrieveWithCredContext(cc); err == nil && v.AccessKeyID == "" {
		err = errors.New("the answer has no keys")
	}
	if err != nil {
		return v, fmt.Errorf("cannot assume %s at %s: %.*q", p["role_arn"], endpoint, 2*maxMessage, k.redact(err.Error()))
	}
	return v, nil
}

// roleSource returns the credentials with which p's role is assumed.
func (k *keychain) roleSource(cc *credentials.CredContext, profiles map[string]profile, p profile, chain []string) (v credentials.Value, err error) {
	name, kind := p["source_profile"], p["credential_source"]
	switch {
	case name != "" && profiles[name] == nil:
		return v, fmt.Errorf("source_profile %q: the shared AWS files have no such profile", name)
	case name != "":
		if v, err = k.fromProfile(cc, profiles, name, chain); err == nil && v.AccessKeyID == "" {
			err = fmt.Errorf("source_profile %q has no credentials", name)
		}
		return v, err
	case kind == "Environment": // keys there come before any profile, so there are none
		return v, errors.New("credential_source is Environment, but AWS_ACCESS_KEY_ID is not set")
	case kind != "Ec2InstanceMetadata" && kind != "EcsContainer":
		return v, errors.New("credential_source must be Environment, Ec2InstanceMetadata or EcsContainer")
	case !k.cfg.metadata:
		return v, fmt.Errorf("credential_source %s needs %s=true", kind, envMetadata)
	}
	return k.fromMetadata(cc)
}

// stsEndpoint prefers the region's own host, which a VPC endpoint can serve.
func stsEndpoint(region string) (string, error) {
	for _, variable := range []string{envSTS, "AWS_ENDPOINT_URL"} {
		if value := os.Getenv(variable); value != "" {
			u, err := parseEndpoint(value)
			if err != nil {
				return "", fmt.Errorf("%s: %w", variable, err)
			}
			return u.String(), nil
		}
	}
	switch {
	case region == "":
		return credentials.DefaultSTSRoleEndpoint, nil
	case strings.HasPrefix(region, "cn-"):
		return "https://sts." + region + ".amazonaws.com.cn", nil
	}
	return "https://sts." + region + ".amazonaws.com", nil
}
