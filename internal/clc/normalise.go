package clc

import "bytes"

// Normalise removes byte-order marks and ends every line with LF. It overwrites data.
func Normalise(data []byte) []byte {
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
	return data
}
