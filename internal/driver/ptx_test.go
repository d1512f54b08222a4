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

func TestPTXHasVariables(t *testing.T) {
	for ptx, want := range map[string]bool{
		".global .align 4 .u32 n;": true,
		".global .align 1 .b8 $str[3] = {1, 2, 0};\n.visible .global .align 4 .b8 k_$_n[8];": true,
		".global .align 4 .b8 __cudart_i2opi_f[24] = {65};":                                  false,
		".param .u64 .ptr .global .align 4 k_param_0,\n.const .align 4 .b8 t[16];":           false,
	} {
		if got := ptxHasVariables([]byte(ptx)); got != want {
			t.Errorf("%s: got %v", ptx, got)
		}
	}
}

func TestOnlyWGMMAChangesTheTarget(t *testing.T) {
	const start, wgmma = ".version 9.0\n.target ", ", texmode_independent\nwgmma.fence.sync.aligned;"
	for _, test := range []struct{ ptx, want, gpu string }{
		{"sm_90" + wgmma, "sm_90a" + wgmma, "sm_90a"},
		{"sm_90a" + wgmma, "sm_90a" + wgmma, "sm_90a"},
		{"sm_80" + wgmma, "sm_80" + wgmma, "sm_90"},
		{"sm_90\nret;", "sm_90\nret;", "sm_90"},
	} {
		got := withTargetForWGMMA([]byte(start + test.ptx))
		if gpu := gpuName(got, 9, 0); string(got) != start+test.want || gpu != test.gpu {
			t.Errorf("%q became %q, for %s", test.ptx, got, gpu)
		}
	}
}
