package s3

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/shlex"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

const (
	envProfile     = "AWS_PROFILE"
	defaultProfile = "default"
)

// A profile holds the settings that the shared AWS files have under one name.
type profile map[string]string

func (p profile) hasKeys() bool { return p["aws_access_key_id"]+p["aws_secret_access_key"] != "" }

func (p profile) hasSSO() bool {
	return p["sso_role_name"]+p["sso_session"]+p["sso_start_url"]+p["sso_account_id"] != ""
}

// readProfiles merges the two shared files; that of credentials has the last word.
func readProfiles() (map[string]profile, error) {
	profiles := map[string]profile{}
	home, homeErr := os.UserHomeDir()
	for _, file := range []struct{ variable, name, prefix string }{
		{"AWS_CONFIG_FILE", "config", "profile "},
		{"AWS_SHARED_CREDENTIALS_FILE", "credentials", ""},
	} {
		path := os.Getenv(file.variable)
		if path == "" && homeErr != nil {
			continue
		}
		path = cmp.Or(path, filepath.Join(home, ".aws", file.name))
		parsed, err := ini.LoadSources(ini.LoadOptions{SpaceBeforeInlineComment: true, PreserveSurroundedQuote: true, IgnoreContinuation: true}, path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil { // its text can quote a line of the file
			return nil, fmt.Errorf("the shared AWS file %s is malformed or unreadable", path)
		}
		for _, section := range parsed.Sections() {
			name, found := strings.CutPrefix(section.Name(), file.prefix)
			if name = strings.TrimSpace(name); !found && name != defaultProfile {
				continue
			}
			if profiles[name] == nil {
				profiles[name] = profile{}
			}
			maps.Copy(profiles[name], section.KeysHash())
		}
	}
	return profiles, nil
}

func (k *keychain) fromSharedFiles(cc *credentials.CredContext) (credentials.Value, error) {
	profiles, err := readProfiles()
	chosen := os.Getenv(envProfile)
	name := cmp.Or(chosen, defaultProfile)
	switch {
	case err != nil:
		return credentials.Value{}, err
	case profiles[name] == nil && chosen != "":
		return credentials.Value{}, fmt.Errorf("%s=%q: the shared AWS files have no such profile", envProfile, name)
	}
	return k.fromProfile(cc, profiles, name, nil)
}

// fromProfile tries the sources of a profile in the order of Amazon's own tools.
// The profiles in chain want its credentials to assume their roles.
func (k *keychain) fromProfile(cc *credentials.CredContext, profiles map[string]profile, name string, chain []string) (v credentials.Value, err error) {
	p := profiles[name]
	again := slices.Contains(chain, name)
	hasRole := p["role_arn"] != "" && p["source_profile"]+p["credential_source"]+p["web_identity_token_file"] != ""
	switch {
	case hasRole && !again && (chain == nil || !p.hasKeys()):
		v, err = k.assumeRole(cc, profiles, name, chain)
	case p.hasKeys():
		// The client's reader takes the quotes off, and keeps a token with its keys.
		if v, err = (&credentials.FileAWSCredentials{Profile: name}).RetrieveWithCredContext(cc); err != nil {
			err = errors.New("aws_access_key_id and aws_secret_access_key go together, in one file")
		}
	case p.hasSSO():
		v, err = fromSSO(cc, name)
	case p["credential_process"] != "":
		v, err = fromProcess(cc, p["credential_process"])
	case again:
		err = errors.New("source_profile leads in a circle")
	case p["role_arn"] != "":
		err = errors.New("role_arn needs source_profile, credential_source or web_identity_token_file beside it")
	case p["web_identity_token_file"]+p["source_profile"]+p["credential_source"] != "":
		err = errors.New("it says how to assume a role, but has no role_arn")
	case p["login_session"] != "":
		err = unsupported("login_session", name)
	}
	if err != nil {
		return v, fmt.Errorf("AWS profile %q: %w", name, err)
	}
	return k.accept(v, nil)
}

func unsupported(setting, name string) error {
	return fmt.Errorf("%s is not supported; set the variables that `aws configure export-credentials --format env --profile %s` prints", setting, name)
}

func fromSSO(cc *credentials.CredContext, name string) (credentials.Value, error) {
	v, err := (&credentials.FileAWSCredentials{Profile: name}).RetrieveWithCredContext(cc)
	if _, unreachable := errors.AsType[*url.Error](err); err != nil && !unreachable { // the portal's answer can quote the token
		err = fmt.Errorf("its SSO login is missing, has ended or was refused; check its sso_ settings and run `aws sso login --profile %s`", name)
	}
	return v, err
}

// fromProcess runs a command without a shell. The client's own way knows no
// quotes, needs an argument, and runs again for every request if keys never expire.
func fromProcess(cc *credentials.CredContext, command string) (credentials.Value, error) {
	if runtime.GOOS == "windows" {
		command = strings.ReplaceAll(command, `\`, `\\`)
	}
	args, err := shlex.Split(command)
	if err != nil || len(args) == 0 {
		return credentials.Value{}, errors.New("credential_process is not a command; check its quotes")
	}
	cmd := exec.CommandContext(cc.Context, args[0], args[1:]...)
	cmd.WaitDelay = time.Second // for a child of the command that keeps its output open
	out, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return credentials.Value{}, fmt.Errorf("credential_process %q failed: %w; run it to see why", args[0], err)
	}
	var v credentials.Value // its fields have the names that such commands print
	if json.Unmarshal(out, &v) != nil || v.AccessKeyID == "" || v.SecretAccessKey == "" {
		return credentials.Value{}, fmt.Errorf("credential_process %q did not print JSON with AccessKeyId and SecretAccessKey", args[0])
	}
	return v, nil
}
