package main

import (
	"bytes"
	"encoding/xml"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestBarsShareOneScale(t *testing.T) {
	var image bytes.Buffer
	err := draw(&image, options{
		Loads: []byte(`{"clean": {"records/s": 200000, "of limit": 0.9}, "idle": {"peak MiB": 70}}`),
		Peers: []byte(`[{"workload": "clean", "contestant": "cordon", "rate": 400000}, {"workload": "clean", "contestant": "<A & B>", "rate": 100000},
			{"workload": "clean", "contestant": "Another", "gave_up": true}]`),
	})
	type bar struct {
		Width float64 `xml:"width,attr"`
	}
	type line struct {
		Texts []string `xml:"text"`
		Bar   bar      `xml:"rect"`
	}
	var got struct {
		Lines []line `xml:"g"`
	}
	if err != nil || xml.Unmarshal(image.Bytes(), &got) != nil {
		t.Fatalf("error %v, and the image\n%s", err, &image)
	}
	want := []line{{Texts: []string{againstPeers[0].text}}, {[]string{"cordon", "400,000", ""}, bar{440}}, {[]string{"<A & B>", "100,000", ""}, bar{110}},
		{Texts: []string{"cordon's records/s, and their share of what the database takes alone"}}, {[]string{"upserts", "200,000", "0.90"}, bar{220}}}
	if diff := cmp.Diff(want, got.Lines); diff != "" {
		t.Error(diff)
	}
}
