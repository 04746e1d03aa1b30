package layer

import (
	"cmp"
	"math/big"
	"regexp"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/schedule"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/english"
)

// amount is a number, or a duration in seconds.
type amount struct {
	value      *big.Rat
	isDuration bool
}

// plainNumber has no exponent, which could ask for any amount of memory.
var plainNumber = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,30})?$`)

func parseAmount(value any) (amount, error) {
	written := text(value)
	if plainNumber.MatchString(written) {
		number, _ := new(big.Rat).SetString(written)
		return amount{value: number}, nil
	}
	duration, err := schedule.ParsePeriod(written)
	if err != nil {
		return amount{}, fails(templateError("%q is neither a number nor a duration", written).Hintf("write one such as 4, 0.5 or \"90m\""))
	}
	return amount{value: big.NewRat(int64(duration), int64(time.Second)), isDuration: true}, nil
}

func (a amount) format() (string, error) {
	if !a.isDuration {
		digits, _ := a.value.FloatPrec()
		return a.value.FloatString(digits), nil
	}
	duration, err := time.ParseDuration(a.value.FloatString(9) + "s")
	if err != nil {
		return "", fails(templateError("the duration is too long"))
	}
	return english.Duration(duration), nil
}

// fold works through values from the left.
func fold(first any, rest []any, step func(total *amount, next amount) error) (string, error) {
	total, err := parseAmount(first)
	if err != nil {
		return "", err
	}
	for _, value := range rest {
		next, err := parseAmount(value)
		if err != nil {
			return "", err
		}
		if err := step(&total, next); err != nil {
			return "", err
		}
	}
	return total.format()
}

func sameUnit(a, b amount) error {
	if a.isDuration != b.isDuration {
		return fails(templateError("a number and a duration cannot be summed").Hintf(`give the number its unit, as in "30m"`))
	}
	return nil
}

// add gives 2h30m for {{add "2h" "30m"}}, and 5 for {{add 2 3}}.
func add(first any, rest ...any) (string, error) {
	return fold(first, rest, func(total *amount, next amount) error {
		total.value.Add(total.value, next.value)
		return sameUnit(*total, next)
	})
}

func subtract(first any, rest ...any) (string, error) {
	return fold(first, rest, func(total *amount, next amount) error {
		total.value.Sub(total.value, next.value)
		return sameUnit(*total, next)
	})
}

func multiply(a, b any) (string, error) {
	return fold(a, []any{b}, func(total *amount, next amount) error {
		if total.isDuration && next.isDuration {
			return fails(templateError("two durations cannot be multiplied"))
		}
		total.value.Mul(total.value, next.value)
		total.isDuration = total.isDuration || next.isDuration
		return nil
	})
}

// compare orders releases as the axis does, so that 1.10 is above 1.9; then numbers, or durations; and anything else as text.
func (m *Merger) compare(a, b any) int {
	releases := m.scope.slot.Grid.Releases
	if releases.CanPlace(text(a)) && releases.CanPlace(text(b)) {
		return releases.Compare(text(a), text(b))
	}
	first, firstErr := parseAmount(a)
	second, secondErr := parseAmount(b)
	if firstErr == nil && secondErr == nil && first.isDuration == second.isDuration {
		return first.value.Cmp(second.value)
	}
	// Versions such as v1.9 and v1.10.
	firstVersion := strings.TrimPrefix(text(a), "v")
	secondVersion := strings.TrimPrefix(text(b), "v")
	if spec.IsNumbered(firstVersion) && spec.IsNumbered(secondVersion) {
		return spec.CompareReleases(firstVersion, secondVersion)
	}
	return cmp.Compare(text(a), text(b))
}
