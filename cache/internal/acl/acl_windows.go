package acl

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	deleteChild = 0x40 // FILE_DELETE_CHILD
	allowIf     = 9    // ACCESS_ALLOWED_CALLBACK_ACE_TYPE, which begins like a plain entry

	// writeRights change a file or what a directory holds, or can grant that.
	writeRights = windows.FILE_WRITE_DATA | windows.FILE_APPEND_DATA | deleteChild | windows.DELETE |
		windows.WRITE_DAC | windows.WRITE_OWNER | windows.GENERIC_WRITE | windows.GENERIC_ALL

	trustedInstaller = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"

	// The ids of a kind start alike.
	accounts    = "S-1-5-21-"
	appPackages = "S-1-15-" // and their capabilities
)

// These can change anything, as root can, or stand for a file's owner.
var harmless = []windows.WELL_KNOWN_SID_TYPE{
	windows.WinLocalSystemSid, windows.WinBuiltinAdministratorsSid, windows.WinCreatorOwnerSid, windows.WinCreatorOwnerRightsSid,
}

var currentUser = sync.OnceValues(windows.GetCurrentProcessToken().GetTokenUser)

// Others names ordinary accounts, other than this user's, that can change a
// file. Its zero value means that there are none.
type Others struct {
	Owner  string
	Writer string // the first that is listed
}

// OfDir also counts the rights that only new files in the directory would get.
func OfDir(path string) (Others, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return Others{}, err
	}
	// A handle follows links as the directory's users do. With no right to data, it is in nobody's way.
	dir, err := windows.CreateFile(name, windows.READ_CONTROL, 0, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return Others{}, err
	}
	defer func() { _ = windows.CloseHandle(dir) }()
	return ofHandle(dir)
}

// OfFile takes a file that is open for reading.
func OfFile(f *os.File) (Others, error) { return ofHandle(windows.Handle(f.Fd())) }

func ofHandle(h windows.Handle) (Others, error) {
	user, err := currentUser()
	if err != nil {
		return Others{}, err
	}
	sd, err := windows.GetSecurityInfo(h, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return Others{}, err
	}
	return ofDescriptor(sd, user.User.Sid)
}

// ofDescriptor ignores entries that deny, since they may not cover a whole group.
func ofDescriptor(sd *windows.SECURITY_DESCRIPTOR, user *windows.SID) (others Others, err error) {
	everyone := Others{Writer: "every user"}
	if sd == nil {
		return everyone, nil
	}
	owner, _, err := sd.Owner()
	if err != nil {
		return others, err
	}
	list, _, err := sd.DACL()
	switch {
	case err != nil && !errors.Is(err, windows.ERROR_OBJECT_NOT_FOUND):
		return others, err
	case list == nil || owner == nil: // as on FAT
		return everyone, nil
	case isOther(owner, user):
		return Others{Owner: nameOf(owner)}, nil
	}
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if err := windows.GetAce(list, i, &entry); err != nil {
			return others, err
		}
		if kind := entry.Header.AceType; kind != windows.ACCESS_ALLOWED_ACE_TYPE && kind != allowIf || entry.Mask&writeRights == 0 {
			continue
		}
		if who := (*windows.SID)(unsafe.Pointer(&entry.SidStart)); isOther(who, user) {
			return Others{Writer: nameOf(who)}, nil
		}
	}
	return others, nil
}

// isOther is false for an app package, which gets a right only if its user has that too.
func isOther(who, user *windows.SID) bool {
	if who.Equals(user) || slices.ContainsFunc(harmless, who.IsWellKnown) {
		return false
	}
	id := who.String()
	// These two are a machine's or domain's first administrator, and a domain's group of them.
	administers := strings.HasPrefix(id, accounts) && (strings.HasSuffix(id, "-500") || strings.HasSuffix(id, "-512"))
	return !administers && id != trustedInstaller && !strings.HasPrefix(id, appPackages)
}

// names keeps what nameOf found, since a lookup may wait for a domain's server.
var names sync.Map

func nameOf(who *windows.SID) string {
	id := who.String()
	name, known := names.Load(id)
	if !known {
		name = id
		if account, _, _, err := who.LookupAccount(""); err == nil {
			name = account
		}
		names.Store(id, name)
	}
	return `"` + name.(string) + `"`
}

// MakePrivateDir makes a directory, if there is none, for this user, the system
// and administrators alone. Missing parents get the usual rights.
func MakePrivateDir(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := makePrivateDir(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return &fs.PathError{Op: "mkdir", Path: path, Err: err}
	}
	return nil
}

func makePrivateDir(path string) error {
	user, err := currentUser()
	if err != nil {
		return err
	}
	// P inherits nothing; each entry gives full access (FA) to all below it too (OICI).
	sd, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	return windows.CreateDirectory(name, &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), SecurityDescriptor: sd})
}
