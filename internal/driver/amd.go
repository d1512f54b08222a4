package driver

var amd = Traits{platform: []string{"AMD"}, settings: []string{
	"AMD_OCL_BUILD_OPTIONS", "AMD_OCL_LINK_OPTIONS", "HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK", "GPU_ENABLE_W",
	"AMD_COMGR_DRIVER_OPTIONS_APPEND", "AMD_COMGR_HOTSWAP_",
}}
