package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"image/color"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func init() {
	suites["plot"] = suite{"draws every job in a file of -ratios, beside its best peer", runPlot}
}

// ratios is the file of -ratios. Each line has a case, one of its jobs, a peer, and that peer's time divided by ours.
var ratios = csv.NewWriter(io.Discard)

func logRatio(name, job, peer string, lead float64) {
	_ = ratios.Write([]string{name, job, peer, strconv.FormatFloat(lead, 'g', 3, 64)}) // main asks for the error
	ratios.Flush()
}

// A plotRow has a case's least ratio in each job, and the peer that gave it.
type plotRow struct {
	name  string
	leads map[string]float64
	peers map[string]string
}

func (r plotRow) mean() (mean float64) {
	for _, job := range slices.Sorted(maps.Keys(r.leads)) {
		mean += math.Log(r.leads[job]) / float64(len(r.leads))
	}
	return math.Exp(mean)
}

func readRatios(file io.Reader) (rows []plotRow, err error) {
	reader := csv.NewReader(file)
	reader.FieldsPerRecord = 4
	lines, err := reader.ReadAll()
	for _, line := range lines {
		name, job, peer := line[0], line[1], line[2]
		lead, err := strconv.ParseFloat(line[3], 64)
		if err != nil || !(lead > 0) {
			return nil, fmt.Errorf("%q is no ratio", line[3])
		}
		i := slices.IndexFunc(rows, func(r plotRow) bool { return r.name == name })
		if i < 0 {
			i, rows = len(rows), append(rows, plotRow{name, map[string]float64{}, map[string]string{}})
		}
		if least, ok := rows[i].leads[job]; !ok || lead < least {
			rows[i].leads[job], rows[i].peers[job] = lead, peer
		}
	}
	return rows, err
}

func runPlot(_ context.Context, args []string) error {
	flags := flag.NewFlagSet("plot", flag.ExitOnError)
	picture := flags.String("o", "ratios.png", "the `file` to write")
	title := flags.String("title", "", "such as the device's name")
	_ = flags.Parse(args)
	file, err := os.Open(flags.Arg(0))
	if err != nil {
		return err
	}
	rows, err := readRatios(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	} else if len(rows) == 0 {
		return errors.New("the file has no ratios")
	}
	slices.SortStableFunc(rows, func(a, b plotRow) int { return cmp.Compare(a.mean(), b.mean()) })
	p, err := drawRatios(rows)
	if err != nil {
		return err
	}
	p.Title.Text = *title
	return p.Save(24*vg.Centimeter, vg.Length(3+0.42*float64(len(rows)))*vg.Centimeter, *picture)
}

func drawRatios(rows []plotRow) (*plot.Plot, error) {
	const least, most = 0.125, 16 // a ratio beyond them is drawn at the edge
	var wins, losses, means plotter.XYs
	var labels []string
	for y, r := range rows {
		for _, job := range slices.Sorted(maps.Keys(r.leads)) {
			if point := (plotter.XY{X: min(max(r.leads[job], least), most), Y: float64(y)}); point.X < 1 {
				losses = append(losses, point)
			} else {
				wins = append(wins, point)
			}
		}
		means = append(means, plotter.XY{X: min(max(r.mean(), least), most), Y: float64(y)})
		labels = append(labels, fmt.Sprintf("  %s (%s)", r.name, strings.Join(slices.Compact(slices.Sorted(maps.Values(r.peers))), ", ")))
	}
	p := plot.New()
	p.NominalY(labels...)
	p.X.Label.Text = "the best peer's time / ours, for each job; a cross is the case's geometric mean"
	ticks := plot.ConstantTicks{{Value: least, Label: "≤ 1/8"}, {Value: 0.25, Label: "1/4"}, {Value: 0.5, Label: "1/2"}, {Value: 1, Label: "level"},
		{Value: 2, Label: "2"}, {Value: 4, Label: "4"}, {Value: 8, Label: "8"}, {Value: most, Label: "≥ 16"}}
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, ticks
	level, err := plotter.NewLine(plotter.XYs{{X: 1, Y: -1}, {X: 1, Y: float64(len(rows))}})
	if err != nil {
		return nil, err
	}
	p.Add(plotter.NewGrid(), level)
	for _, series := range []struct {
		points plotter.XYs
		style  draw.GlyphStyle
	}{
		{wins, draw.GlyphStyle{Color: color.NRGBA{30, 100, 200, 150}, Radius: 2.5, Shape: draw.CircleGlyph{}}},
		{losses, draw.GlyphStyle{Color: color.NRGBA{220, 90, 20, 150}, Radius: 2.5, Shape: draw.CircleGlyph{}}},
		{means, draw.GlyphStyle{Color: color.Black, Radius: 4.5, Shape: draw.CrossGlyph{}}},
	} {
		scatter, err := plotter.NewScatter(series.points)
		if err != nil {
			return nil, err
		}
		scatter.GlyphStyle = series.style
		p.Add(scatter)
	}
	p.X.Min, p.X.Max = least, most
	return p, nil
}
