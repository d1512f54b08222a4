package driver

import "testing"

func TestWithoutEmptyLists(t *testing.T) {
	const (
		code  = ".entry idle()\n{\n\tret;\n}\n"
		start = ".metadata_section {\n\n"
		idle  = ".metadata 0 {\n\t\"cl_kernel_arg_name\"\n}\n\n.metadata 1 {\n\t\"cl_kernel_arg_info\",\n\t\"idle\",\n\t.metadata_index 0\n}\n\n"
		end   = "} // end of .metadata_section\n\n\x00"
	)
	described := func(name, info string) string {
		return ".metadata " + name + " {\n\t\"cl_kernel_arg_name\",\n\t\"a\"\n}\n\n" +
			".metadata " + info + " {\n\t\"cl_kernel_arg_info\",\n\t\"f\",\n\t.metadata_index " + name + "\n}\n\n"
	}
	for ptx, want := range map[string]string{
		code + start + idle + end:                       code + "\x00",
		code + start + idle + described("2", "3") + end: code + start + described("0", "1") + end,
	} {
		if got := string(withoutEmptyLists([]byte(ptx))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
