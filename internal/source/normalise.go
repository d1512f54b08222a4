package source

import (
	"bytes"
	"errors"
	"fmt"
)

// normalise removes byte-order marks and ends every line with LF. It reuses data.
func normalise(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, errors.New("is encoded as UTF-16 or UTF-32; save it as UTF-8")
	}
	if i := bytes.IndexByte(data, 0); i >= 0 {
		line := 1 + bytes.Count(data[:i], []byte("\n"))
		return nil, fmt.Errorf("has a NUL byte on line %d, so it is binary or UTF-16; save it as UTF-8 text", line)
	}
	const byteOrderMark = "\xef\xbb\xbf"
	for bytes.HasPrefix(data, []byte(byteOrderMark)) {
		data = data[len(byteOrderMark):]
	}
	if first := bytes.IndexByte(data, '\r'); first >= 0 {
		kept := data[:first]
		for i := first; i < len(data); i++ {
			if data[i] != '\r' {
				kept = append(kept, data[i])
			} else if i+1 == len(data) || data[i+1] != '\n' {
				kept = append(kept, '\n') // compilers end a line at a lone CR too
			}
		}
		data = kept
	}
	if len(data) == 0 || data[len(data)-1] != '\n' {
		data = append(data, '\n')
	}
	return data, nil
}
