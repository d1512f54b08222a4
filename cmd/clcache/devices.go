package main

import (
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/devices"
)

type deviceReport struct {
	Index      string         `json:"index"`
	Name       string         `json:"name"`
	Default    bool           `json:"default"`
	Type       devices.Type   `json:"type"`
	Vendor     string         `json:"vendor"`
	Platform   string         `json:"platform"`
	Version    string         `json:"version"`
	Driver     string         `json:"driver"`
	Limits     devices.Limits `json:"limits"`
	Extensions []string       `json:"extensions"`
}

func devicesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List the OpenCL devices",
		Long:  "List the OpenCL devices. A star marks the one that programs choose, given CLKIT_DEVICE.",
		Example: `  clcache devices
  CLKIT_DEVICE=cpu clcache devices --json`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE: reserveStdout,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := devices.All()
			if err != nil {
				return err
			}
			best, noChoice := devices.Best()
			list := make([]deviceReport, len(all))
			for i, d := range all {
				list[i] = deviceReport{
					Index: d.Index(), Name: d.Name(), Default: d == best, Type: d.Type(), Vendor: d.Vendor(), Platform: d.Platform().Name(),
					Version: d.Version(), Driver: d.DriverVersion(), Limits: d.Limits(), Extensions: orEmpty(d.Extensions()),
				}
			}
			if err := report(cmd, list, func(w io.Writer) { printDevices(w, list) }); err != nil {
				return err
			}
			return noChoice
		},
	}
}

func printDevices(w io.Writer, list []deviceReport) {
	t := newTable(w)
	t.row("INDEX", "TYPE", "NAME", "PLATFORM", "DRIVER", "UNITS", "MEMORY")
	for _, d := range list {
		if d.Default {
			d.Index += " *"
		}
		t.row(d.Index, string(d.Type), d.Name, d.Platform, d.Driver, strconv.Itoa(d.Limits.ComputeUnits), byteSize(d.Limits.GlobalMemory))
	}
	t.flush()
}
