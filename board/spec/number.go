package spec

import (
	"encoding/json"
	"errors"
	"strconv"
)

// Number is a score as exact decimal text, such as "120" or "61.25". It never
// passes through a float. The empty Number is an absent one, not zero.
type Number string

// Int returns the Number for a whole score.
func Int(n int64) Number { return Number(strconv.FormatInt(n, 10)) }

// Int64 returns a score of a board without decimals.
func (n Number) Int64() (int64, error) { return strconv.ParseInt(string(n), 10, 64) }

// Float64 returns the nearest float, for display.
func (n Number) Float64() (float64, error) { return strconv.ParseFloat(string(n), 64) }

// MarshalJSON writes a JSON number. Other text goes as a string, for the gateway to judge.
func (n Number) MarshalJSON() ([]byte, error) {
	if n != "" && startsNumber(n[0]) && json.Valid([]byte(n)) {
		return []byte(n), nil
	}
	return json.Marshal(string(n))
}

// UnmarshalJSON reads a JSON number or string.
func (n *Number) UnmarshalJSON(data []byte) error {
	if startsNumber(data[0]) {
		*n = Number(data)
		return nil
	}
	if json.Unmarshal(data, (*string)(n)) != nil || string(data) == `""` {
		return errors.New("must be a number, or a string that holds one")
	}
	return nil
}

func startsNumber(c byte) bool { return c == '-' || '0' <= c && c <= '9' }
