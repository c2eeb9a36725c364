package plot

import (
	"bytes"
	"fmt"
	"html"
	"time"

	"cordon/internal/capacity"
	"cordon/internal/term"
)

const (
	left, barsWidth, plotWidth = 130.0, 340.0, 600.0
	rowHeight, courseHeight    = 26.0, 140.0

	chosen, other, load = "#1f6fb2", "#a9c7e0", "#c2410c"
)

// A canvas is the body of an image, which is drawn from the top down.
type canvas struct {
	bytes.Buffer
	y float64
}

func (c *canvas) text(x, y float64, anchor, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(text))
}

func (c *canvas) title(text string) {
	c.y += 34
	fmt.Fprintf(c, `<text x="20" y="%.1f" font-size="15" font-weight="bold">%s</text>`+"\n", c.y, html.EscapeString(text))
	c.y += 14
}

func (c *canvas) dashes(x, from, to float64) {
	fmt.Fprintf(c, `<path d="M%.1f %.1fV%.1f" stroke="%s" stroke-width="2" stroke-dasharray="5 3"/>`+"\n", x, from, to, load)
}

// SVG draws an image that needs nothing else.
func SVG(p capacity.Plan, outage time.Duration) []byte {
	var c canvas
	c.bars(p)
	if outage > 0 {
		c.course(newCourse(p, outage))
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="780" height="%.0f" viewBox="0 0 780 %.0[1]f" font-family="sans-serif" font-size="13" fill="#222">
<title>cordon's capacity plan</title>
<rect width="100%%" height="100%%" fill="white"/>
%s</svg>
`, c.y+16, c.Bytes())
}

func (c *canvas) bars(p capacity.Plan) {
	c.title("Records/s by connections")
	top := c.y
	for _, step := range p.Steps {
		colour := other
		if step.Connections == p.Connections {
			colour = chosen
		}
		c.text(left-10, c.y+15, "end", fmt.Sprint(step.Connections))
		fmt.Fprintf(c, `<rect x="%.1f" y="%.1f" width="%.1f" height="20" fill="%s"/>`+"\n", left, c.y, barsWidth*step.Capacity/fastest(p), colour)
		c.text(left+barsWidth+70, c.y+15, "end", term.Count(step.Capacity))
		c.text(left+barsWidth+82, c.y+15, "start", remark(p, step))
		c.y += rowHeight
	}
	x := left + barsWidth*p.Peak/fastest(p)
	c.dashes(x, top-4, c.y+2)
	c.y += 16
	c.text(x, c.y, "middle", "the load, "+term.Count(p.Peak))
}

func (c *canvas) course(b course) {
	c.title(b.title())
	top, bottom := c.y+8, c.y+8+courseHeight
	y := func(seconds float64) float64 { return bottom - courseHeight*b.at(seconds)/b.highest() }
	back := left + plotWidth*b.outage/b.end
	fmt.Fprintf(c, `<path d="M%.1f %.1fL%.1f %.1fL%.1f %.1fV%.1[2]fZ" fill="%[7]s" stroke="%s"/>`+"\n", left, bottom, back, y(b.outage), left+plotWidth, y(b.end), other, chosen)
	c.dashes(back, top, bottom+20)
	c.text(left-10, top+5, "end", term.Count(b.highest()))
	c.text(left-10, bottom, "end", "0")
	c.text(left, bottom+17, "middle", "0")
	c.text(left+plotWidth+4, bottom+17, "start", term.Span(b.end))
	c.text(back, bottom+34, "middle", "the outage ends")
	c.y = bottom + 34
}
