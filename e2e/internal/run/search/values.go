package search

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	mostValues = 1000
	// A range gives this many values when every one is run.
	evenSteps = 5
	// largestEnd keeps a range's arithmetic exact.
	largestEnd = 1e15
)

// A Value is one that a flag takes.
type Value struct {
	Text string
	// size is the number in Text, or else the value's place in its list, from 1.
	size float64
}

// Values are in the order in which they were written.
type Values []Value

// twice gives the first value that is at least twice the given one, or else the last.
func (v Values) twice(side int) int {
	for next := side + 1; next < len(v); next++ {
		if v[next].size >= 2*v[side].size {
			return next
		}
	}
	return len(v) - 1
}

// Rising is false if the values are numbers, and one is below the one before it.
func (v Values) Rising() bool {
	for i := 1; i < len(v); i++ {
		if v[i].size < v[i-1].size {
			return false
		}
	}
	return true
}

// A Vary is a flag and its values, as --vary gives them.
type Vary struct {
	// Flag has no dashes, and may end in a key, as in kubelet-setting=maxPods.
	Flag   string
	Values Values
}

// Arg is the flag with one of its values.
func (v Vary) Arg(side int) string { return "--" + v.Flag + "=" + v.Values[side].Text }

var (
	// A quantity is a number and its unit, such as 1.5s.
	quantity = regexp.MustCompile(`^(\d+(?:\.(\d+))?)([A-Za-z]*)$`)
	// anyRange also matches those that are refused, so that they are not taken for one value.
	anyRange = regexp.MustCompile(`^(-?\d[\w.]*?) *\.{2,} *(-?\d[\w.]*)$`)
)

// ParseVary reads FLAG=V1,V2,... or FLAG=LOW..HIGH. For a search, a range has all the round numbers that are 2 to 5% apart.
func ParseVary(text string, forSearch bool) (Vary, error) {
	flag, list, _ := strings.Cut(strings.TrimLeft(text, "-"), "=")
	reader := csv.NewReader(strings.NewReader(strings.ReplaceAll(strings.TrimSpace(list), "\n", ",")))
	reader.TrimLeadingSpace = true
	texts, err := reader.Read()
	switch {
	case flag == "" || strings.TrimSpace(list) == "":
		return Vary{}, errors.New("write it as FLAG=V1,V2,... or FLAG=LOW..HIGH")
	case err != nil:
		return Vary{}, errors.New(`put a value that has a comma or a quote between double quotes, and write its own as ""`)
	}
	// In kubelet-setting=maxPods=50,100 the key belongs to the flag.
	hasKey := func(text string) bool { return strings.Contains(text, "=") }
	if at := strings.LastIndex(texts[0], "="); at >= 0 && !slices.ContainsFunc(texts[1:], hasKey) {
		flag += "=" + texts[0][:at]
		texts[0] = texts[0][at+1:]
	}
	vary := Vary{Flag: flag}
	if ends := anyRange.FindStringSubmatch(texts[0]); ends != nil && len(texts) == 1 {
		texts, err = expand(ends[1], ends[2], forSearch)
		if err != nil {
			return vary, err
		}
	}
	vary.Values, err = newValues(texts)
	return vary, err
}

func newValues(texts []string) (Values, error) {
	switch {
	case len(texts) == 1:
		return nil, errors.New("one value is nothing to sweep; give two or more, or use `prowgrid run`")
	case len(texts) > mostValues:
		return nil, fmt.Errorf("it has %d values, and the most is %d", len(texts), mostValues)
	}
	values := make(Values, len(texts))
	for i, text := range texts {
		text = strings.TrimSpace(text)
		switch {
		case text == "":
			return nil, fmt.Errorf("value %d is empty; is there a comma too many?", i+1)
		case anyRange.MatchString(text):
			return nil, fmt.Errorf("%s is a range inside a list; give a range or a list", text)
		case slices.ContainsFunc(values, func(v Value) bool { return v.Text == text }):
			return nil, fmt.Errorf("it has %s twice", text)
		}
		values[i] = Value{Text: text, size: float64(i + 1)}
	}
	return values.sized(), nil
}

// sized gives each value its number, if all are numbers in one unit.
func (v Values) sized() Values {
	sized := slices.Clone(v)
	first, _ := parseAmount(v[0].Text)
	for i, value := range v {
		amount, ok := parseAmount(value.Text)
		if !ok || amount.unit != first.unit {
			return v
		}
		sized[i].size = amount.number
	}
	return sized
}

type amount struct {
	number   float64
	decimals int
	unit     string
}

func parseAmount(text string) (amount, bool) {
	parts := quantity.FindStringSubmatch(text)
	if parts == nil {
		return amount{}, false
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	return amount{number: number, decimals: len(parts[2]), unit: parts[3]}, err == nil
}

// expand gives a range's values, with no more decimals than its ends have.
func expand(lowText, highText string, forSearch bool) ([]string, error) {
	low, lowOK := parseAmount(lowText)
	high, highOK := parseAmount(highText)
	decimals := max(low.decimals, high.decimals)
	scale := math.Pow10(decimals)
	switch {
	case !lowOK || !highOK:
		return nil, errors.New("a range runs between two numbers, from 0 up; give anything else, such as versions, as a list")
	case low.unit != high.unit:
		return nil, errors.New("give both ends of a range in the same unit")
	case low.number > high.number:
		return nil, fmt.Errorf("the range runs backwards; write %s..%s", highText, lowText)
	case high.number*scale > largestEnd:
		return nil, errors.New("an end of a range has at most 15 digits")
	}
	from := int64(math.Round(low.number * scale))
	to := int64(math.Round(high.number * scale))
	numbers := evenNumbers(from, to)
	if forSearch {
		numbers = roundNumbers(from, to)
	}
	var texts []string
	for _, number := range slices.Compact(numbers) {
		texts = append(texts, strconv.FormatFloat(float64(number)/scale, 'f', decimals, 64)+low.unit)
	}
	return texts, nil
}

func evenNumbers(from, to int64) []int64 {
	numbers := make([]int64, evenSteps)
	for i := range numbers {
		numbers[i] = from + int64(math.Round(float64(to-from)*float64(i)/(evenSteps-1)))
	}
	return numbers
}

// roundNumbers counts by ones up to 50, by twos up to 100, by fives up to 200, by tens up to 500, and so on.
func roundNumbers(from, to int64) []int64 {
	var numbers []int64
	for number := from; number < to; {
		numbers = append(numbers, number)
		step := roundStep(number)
		number = (number/step + 1) * step
	}
	return append(numbers, to)
}

func roundStep(number int64) int64 {
	switch {
	case number < 50:
		return 1
	case number < 100:
		return 2
	case number < 200:
		return 5
	}
	return 10 * roundStep(number/10)
}

// NumberIn gives the number of a value such as 140 or 1.5s.
func NumberIn(text string) (float64, error) {
	amount, ok := parseAmount(text)
	if !ok {
		return 0, fmt.Errorf("%s is not a number", text)
	}
	return amount.number, nil
}
