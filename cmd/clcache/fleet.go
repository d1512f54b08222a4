package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/warm"
	"github.com/clkit/clkit/internal/tempfile"
)

func exportCommand() *cobra.Command {
	var (
		s      sender
		output string
	)
	cmd := &cobra.Command{
		Use:   "export -o BUNDLE [ID…]",
		Short: "Write entries into one file for other machines",
		Long: `Write finished entries and their names into one reproducible file: all of them,
or those that the flags and ids select. The key in the file CLKIT_SIGNING_KEY signs it.`,
		Example: `  clcache export -o kernels.bundle
  clcache export -o app.bundle --name app/blur --no-source`,
		RunE: s.run(func(cmd *cobra.Command, c *cache.Cache) error {
			if output == "" || output == "-" {
				return usagef("name the bundle's file with -o")
			}
			var done cache.Transferred
			err := tempfile.Replace(output, func(w io.Writer) (err error) {
				if done, err = c.Export(cmd.Context(), w, s.matches); err != nil || done.Entries > 0 {
					return err
				}
				if done.Pending > 0 {
					return errors.New("every selected entry is pending; finish them with: clcache warm --pending")
				}
				return errors.New("no entry to export; see clcache list")
			})
			if err != nil {
				return err
			}
			return reportCopied(cmd, "Exported", done, nil)
		}),
	}
	s.addFlags(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `BUNDLE` to write")
	return cmd
}

func importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import BUNDLE",
		Short: "Merge a bundle into the cache",
		Long: `Merge a bundle into the cache. All of it is checked first, so a bad one changes
nothing. If CLKIT_TRUSTED_KEYS is set, one of those keys must have signed it.`,
		Example: "  clcache import kernels.bundle",
		Args:    cobra.ExactArgs(1),
		RunE: withCache(func(cmd *cobra.Command, args []string, c *cache.Cache) error {
			done, err := c.Import(cmd.Context(), nil, args[0])
			return reportCopied(cmd, "Imported", done, err)
		}),
	}
}

func pushCommand() *cobra.Command {
	var s sender
	cmd := &cobra.Command{
		Use:   "push [ID…]",
		Short: "Copy entries to the remote cache",
		Long: `Copy finished entries and their names to the bucket in CLKIT_REMOTE: all of them,
or those that the flags and ids select. The key in the file CLKIT_SIGNING_KEY signs
them. The usual AWS variables give the endpoint, region and credentials.`,
		Example: "  CLKIT_REMOTE=s3://bucket/kernels CLKIT_SIGNING_KEY=fleet.key clcache push",
		RunE: s.run(func(cmd *cobra.Command, c *cache.Cache) error {
			done, err := c.Push(cmd.Context(), s.matches)
			return reportCopied(cmd, "Pushed", done, err)
		}),
	}
	s.addFlags(cmd)
	return cmd
}

func pullCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pull",
		Short: "Copy this machine's entries from the remote cache",
		Long: `Copy the entries that fit this machine's devices and drivers, and their names, from
the bucket in CLKIT_REMOTE. A key in the files CLKIT_TRUSTED_KEYS must have signed
them. The usual AWS variables give the endpoint, region and credentials.`,
		Example: "  CLKIT_REMOTE=s3://bucket/kernels CLKIT_TRUSTED_KEYS=fleet.pub clcache pull",
		Args:    cobra.NoArgs,
		PreRunE: reserveStdout,
		RunE: withCache(func(cmd *cobra.Command, _ []string, c *cache.Cache) error {
			present, err := warm.Fingerprints()
			if err != nil {
				return fmt.Errorf("pull takes what fits the installed drivers: %w", err)
			}
			done, err := c.Pull(cmd.Context(), present)
			return reportCopied(cmd, "Pulled", done, err)
		}),
	}
}

// A sender holds the flags of export and push.
type sender struct {
	selector
	noSource bool
}

func (s *sender) addFlags(cmd *cobra.Command) {
	s.selector.addFlags(cmd)
	cmd.Flags().BoolVar(&s.noSource, "no-source", false, "leave out sources and build logs")
}

// run makes a RunE of work that sends what s matches.
func (s *sender) run(work func(cmd *cobra.Command, c *cache.Cache) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, ids []string) error {
		var omit cache.Option
		if s.noSource {
			omit = cache.OmitSource()
		}
		return withCache(func(cmd *cobra.Command, ids []string, c *cache.Cache) error {
			if err := s.resolve(cmd.Context(), c, ids); err != nil {
				return err
			}
			return work(cmd, c)
		}, omit)(cmd, ids)
	}
}

// reportCopied prints what was done, also when an error ended the work part of the way.
func reportCopied(cmd *cobra.Command, verb string, done cache.Transferred, failure error) error {
	if failure != nil && done == (cache.Transferred{}) {
		return failure
	}
	return errors.Join(failure, report(cmd, done, func(w io.Writer) {
		printf(w, "%s %s (%s) and %s", verb, count(done.Entries, "entry"), byteSize(done.Bytes), count(done.Names, "name"))
		if done.Present > 0 {
			printf(w, "; %d already there", done.Present)
		}
		if done.Refused > 0 {
			printf(w, "; %d refused", done.Refused)
		}
		printLine(w, ".")
		if done.Pending > 0 {
			printf(w, "Left out %s; finish with: clcache warm --pending\n", count(done.Pending, "pending entry"))
		}
	}))
}

type keygenReport struct {
	PrivateKeyFile string `json:"private_key_file"`
	PublicKeyFile  string `json:"public_key_file"`
	Signer         string `json:"signer"` // as messages about an unknown signer spell it
}

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen NAME",
		Short: "Make a key pair for signing entries",
		Long: `Write an Ed25519 key pair to NAME.key and NAME.pub, unless either exists.
Whoever holds NAME.key can run code on every machine that trusts NAME.pub.`,
		Example: "  clcache keygen fleet",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if name := args[0]; name == "" || os.IsPathSeparator(name[len(name)-1]) {
				return usagef("give the files a name, such as fleet")
			}
			public, private, err := ed25519.GenerateKey(nil)
			if err != nil {
				return err
			}
			r := keygenReport{args[0] + ".key", args[0] + ".pub", fmt.Sprintf("%x", []byte(public[:8]))}
			if err := writeNewKey(r.PrivateKeyFile, cache.EncodePrivateKey(private), 0o600); err != nil {
				return err
			}
			if err := writeNewKey(r.PublicKeyFile, cache.EncodePublicKey(public), 0o644); err != nil {
				return errors.Join(err, os.Remove(r.PrivateKeyFile))
			}
			return report(cmd, r, func(w io.Writer) {
				printf(w, "Made the signer %s.\n", r.Signer)
				printf(w, "Keep %s secret, and name it in CLKIT_SIGNING_KEY where kernels are built.\n", safe(r.PrivateKeyFile))
				printf(w, "Name %s in CLKIT_TRUSTED_KEYS where they are used.\n", safe(r.PublicKeyFile))
			})
		},
	}
}

func writeNewKey(path string, data []byte, perm fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and a key is never overwritten; choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
