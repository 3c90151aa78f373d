package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rankgate/rankgate/board/spec"
)

var switches = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

// setScalar reads text, from the file or a variable, as its setting's type asks.
// YAML's own guess never applies, so the region "no" stays a name, 010 is ten
// and a bound never passes through a float.
func setScalar(setting reflect.Value, tag reflect.StructTag, text string) (err error) {
	want := ""
	switch target := setting.Addr().Interface().(type) {
	case *time.Duration:
		return (*spec.Duration)(target).UnmarshalText([]byte(text))
	case *spec.Duration:
		return target.UnmarshalText([]byte(text))
	case *time.Time:
		want, err = "a time with its zone, such as 2027-01-02T10:00:00Z", target.UnmarshalText([]byte(text))
	case *bool:
		var known bool
		if *target, known = switches[strings.ToLower(text)]; !known {
			want, err = "true or false", strconv.ErrSyntax
		}
	case *float64:
		want = "a number"
		*target, err = strconv.ParseFloat(text, 64)
	case *int, *int64:
		var n int64
		if tag.Get("unit") == "bytes" {
			want = "a size such as 64MiB or 1.5GB"
			n, err = parseSize(text)
		} else {
			want = "a whole number of at most 64 bits"
			n, err = strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, setting.Type().Bits())
		}
		setting.SetInt(n)
	default:
		if setting.Kind() != reflect.String {
			return errors.New("can be set only in the config file")
		}
		setting.SetString(text)
	}
	if err != nil {
		return fmt.Errorf("%.40q is not %s", text, want)
	}
	return nil
}

func parseSize(text string) (int64, error) {
	n, err := humanize.ParseBytes(text)
	// humanize drops commas, which would read 1,5GB as 15GB.
	if err != nil || n > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, strconv.ErrSyntax
	}
	return int64(n), nil
}
