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
)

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
