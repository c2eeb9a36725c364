package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cordon/internal/admin"
	"cordon/internal/ops"
)

// openFile takes "-" for standard input.
func openFile(path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	return os.Open(path)
}

func readBytes(path string) ([]byte, error) {
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// openInput reads text as UTF-8, whatever its byte order mark says.
func openInput(path string) (io.ReadCloser, error) {
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(file, unicode.BOMOverride(transform.Nop)), file}, nil
}

// readObjects reads JSON Lines. Objects may span lines, as jq prints them.
func readObjects(path string) ([]json.RawMessage, error) {
	file, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var objects []json.RawMessage
	for decoder := json.NewDecoder(file); ; {
		var object json.RawMessage
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF) && len(objects) > 0:
			return objects, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("the input is empty; it must have a JSON object a line")
		case err != nil:
			return nil, fmt.Errorf("entry %d of the input is not JSON: %w", len(objects)+1, err)
		case object[0] != '{':
			return nil, fmt.Errorf("entry %d of the input is not an object; it must have a JSON object a line, with no array around them", len(objects)+1)
		case !utf8.Valid(object):
			return nil, fmt.Errorf("entry %d of the input is not UTF-8; save the file as UTF-8", len(objects)+1)
		}
		objects = append(objects, object)
	}
}

// pieces splits items into as few requests as the API takes.
func pieces[T any](items []T, size func(T) int, request func([]T) ops.Request) []ops.Request {
	var requests []ops.Request
	for len(items) > 0 {
		n, bytes := 0, 0
		for ; n < min(len(items), ops.MaxItems) && bytes < admin.MaxRequestBytes/6; n++ {
			bytes += size(items[n])
		}
		requests = append(requests, request(items[:n]))
		items = items[n:]
	}
	return requests
}
