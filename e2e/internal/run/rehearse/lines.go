package rehearse

import (
	"errors"
	"strings"
)

func joinLines(problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(problems, "\n"))
}
