//go:build unix

package main

import "fmt"

// ratio is one row of the result: digline's figure over its peer's. Less is better.
type ratio struct {
	work, peer   string
	ours, theirs string
	value        float64
	// must and aim are upper bounds on value. A row may have no aim.
	must, aim float64
}

// compareTimes adds a row that compares wall times.
func (b *bench) compareTimes(work, peer string, ours, theirs cost, must, aim float64) {
	value := ours.wall.Seconds() / theirs.wall.Seconds()
	b.ratios = append(b.ratios, ratio{work, peer, formatTime(ours.wall), formatTime(theirs.wall), value, must, aim})
}

// compareMemory adds a row that compares peak memory.
func (b *bench) compareMemory(work, peer string, ours, theirs cost, must float64) {
	format := func(c cost) string { return fmt.Sprintf("%.0f MiB", c.peakMiB) }
	b.ratios = append(b.ratios, ratio{work, peer, format(ours), format(theirs), ours.peakMiB / theirs.peakMiB, must, 0})
}

func printRatios(ratios []ratio) {
	if len(ratios) == 0 {
		return
	}
	fmt.Println("\n| Work | Beside | digline | Peer | Ratio | Must | Aim | Reached |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|---|")
	for _, r := range ratios {
		reached := "**falls short**"
		if r.value <= r.aim {
			reached = "aim"
		} else if r.value <= r.must {
			reached = "must"
		}
		fmt.Printf("| %s | %s | %s | %s | %s | %s | %s | %s |\n",
			r.work, r.peer, r.ours, r.theirs, times(r.value), times(r.must), times(r.aim), reached)
	}
}

func times(value float64) string {
	switch {
	case value == 0:
		return ""
	case value < 0.1:
		return fmt.Sprintf("1/%.0f", 1/value)
	}
	return fmt.Sprintf("%.2f×", value)
}
