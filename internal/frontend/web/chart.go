package web

import (
	"fmt"
	"math"
	"strings"
)

// The plot's corners, in the units of the viewBox in trends.html.
const (
	plotLeft, plotRight = 58.0, 326.0
	plotTop, plotBottom = 12.0, 116.0
)

// moment is one run or baseline on a chart's horizontal axis.
type moment struct {
	*measure
	href     string
	baseline bool
}

// chart is one value over time, laid out for SVG.
type chart struct {
	Title, Note string
	// Latest is the last value, formatted.
	Latest   string
	From, To string
	Ticks    []point
	Points   []point
	// Lines holds a polyline for each unbroken stretch: a missing value is a gap, not a zero.
	Lines []string
}

type point struct {
	X, Y        float64
	Value, When string
	Href        string
	Baseline    bool
}

// newChart draws the moments that have a value, oldest first. The axis runs
// from zero to top or, if a value exceeds that, to a round number above it.
func newChart(
	title, note string, moments []moment, top float64,
	value func(*measure) *float64, format func(float64) string,
) chart {
	c := chart{Title: title, Note: note}
	values := make([]*float64, len(moments))
	for i, at := range moments {
		values[i] = value(at.measure)
		if values[i] != nil && *values[i] > top {
			top = roundUp(*values[i])
		}
	}
	if top == 0 {
		top = 1
	}
	tenths := func(x float64) float64 { return math.Round(10*x) / 10 }
	height := func(value float64) float64 { return tenths(plotBottom - (plotBottom-plotTop)*value/top) }
	for _, tick := range []float64{0, top / 2, top} {
		c.Ticks = append(c.Ticks, point{Y: height(tick), Value: format(tick)})
	}
	for i, at := range moments {
		if values[i] == nil {
			continue
		}
		across := 0.5
		if len(moments) > 1 {
			across = float64(i) / float64(len(moments)-1)
		}
		x, y := tenths(plotLeft+(plotRight-plotLeft)*across), height(*values[i])
		p := point{x, y, format(*values[i]), when(at.createdAt), at.href, at.baseline}
		if i == 0 || values[i-1] == nil {
			c.Lines = append(c.Lines, "")
		}
		c.Lines[len(c.Lines)-1] += fmt.Sprintf("%g,%g ", p.X, p.Y)
		c.Points, c.Latest = append(c.Points, p), p.Value
	}
	if len(moments) > 0 {
		var hour string
		c.From, _, _ = strings.Cut(when(moments[0].createdAt), ", ")
		c.To, hour, _ = strings.Cut(when(moments[len(moments)-1].createdAt), ", ")
		if c.To == c.From {
			c.To = hour
		}
	}
	return c
}

// roundUp gives the next even multiple of a power of ten, so that half of it is round too.
func roundUp(value float64) float64 {
	step := 2 * math.Pow(10, math.Floor(math.Log10(value)))
	return step * math.Ceil(value/step)
}
