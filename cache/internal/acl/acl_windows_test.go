package acl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

const (
	me      = "S-1-5-21-1-2-3-1001"
	another = "S-1-5-21-1-2-3-1002"
	profile = "D:(A;OICIID;FA;;;SY)(A;OICIID;FA;;;BA)(A;OICIID;FA;;;ME)"

	safe, owned, writable = "safe", "owned by another", "writable"
)

func TestDescriptors(t *testing.T) {
	user, err := windows.StringToSid(me)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ what, sddl, want string }{
		{"a profile", "O:ME" + profile, safe},
		{"made while elevated", "O:BA" + profile, safe},
		{"made by the system", "O:SY" + profile, safe},
		{"open to a store app", "O:ME" + profile + "(A;OICI;FA;;;S-1-15-3-1-2-3-4-5-6-7)", safe},
		{"Program Files", "O:" + trustedInstaller + "D:P(A;;FA;;;" + trustedInstaller + ")(A;OICIIO;GA;;;CO)(A;;0x1301bf;;;BA)(A;;0x1200a9;;;BU)(A;OICIIO;GXGR;;;BU)", safe},
		{"the owner's rights", "O:MED:(A;;FA;;;S-1-3-4)", safe},
		{"the first administrator", "O:ME" + profile + "(A;;FA;;;S-1-5-21-1-2-3-500)", safe},
		{"readable", "O:ME" + profile + "(A;OICI;FR;;;WD)", safe},
		{"denied", "O:MED:(D;;FA;;;OTHER)(A;;FA;;;ME)", safe},
		{"an empty list", "O:MED:", safe},

		{"another's", "O:OTHER" + profile, owned},
		{"a group's", "O:BU" + profile, owned},

		{"below a drive's root", "O:ME" + profile + "(A;ID;0x1301bf;;;AU)", writable},
		{"ProgramData", "O:ME" + profile + "(A;CIID;0x116;;;BU)", writable},
		{"only new files", "O:ME" + profile + "(A;OIIO;GW;;;BU)", writable},
		{"one user", "O:ME" + profile + "(A;;FW;;;OTHER)", writable},
		{"may append", "O:ME" + profile + "(A;;0x4;;;WD)", writable},
		{"may delete", "O:ME" + profile + "(A;;SD;;;WD)", writable},
		{"may delete children", "O:ME" + profile + "(A;;0x40;;;WD)", writable},
		{"may change the list", "O:ME" + profile + "(A;;WD;;;OTHER)", writable},
		{"may take it over", "O:ME" + profile + "(A;;WO;;;OTHER)", writable},
		{"may do all", "O:ME" + profile + "(A;;GA;;;IU)", writable},
		{"no list", "O:ME", writable},
	} {
		sd, err := windows.SecurityDescriptorFromString(strings.NewReplacer("ME", me, "OTHER", another).Replace(c.sddl))
		if err != nil {
			t.Fatalf("%s: %v", c.what, err)
		}
		others, err := ofDescriptor(sd, user)
		got := safe
		if others.Owner != "" {
			got = owned
		} else if others.Writer != "" {
			got = writable
		}
		if err != nil || got != c.want {
			t.Errorf("%s: %s (%+v, error %v), want %s", c.what, got, others, err, c.want)
		}
	}
}

func TestTheProfileAndNewDirectoriesArePrivate(t *testing.T) {
	local, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	made := filepath.Join(t.TempDir(), "a", "b")
	for range 2 {
		if err := MakePrivateDir(made); err != nil {
			t.Fatal(err)
		}
	}
	for _, dir := range []string{local, made} {
		if others, err := OfDir(dir); err != nil || others != (Others{}) {
			t.Errorf("%s: %+v, error %v", dir, others, err)
		}
	}
}
