package job

import (
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/schedule"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/english"
)

// checkSchedule refuses what Prow's loader lets through: with an interval of no length, a job starts again as soon as it ends.
func (d *draft) checkSchedule() {
	for _, key := range []string{"interval", "minimum_interval"} {
		written := d.Body.Get(key)
		if interval, err := time.ParseDuration(written.String()); err == nil && interval <= 0 {
			d.fail(written.Cite(diag.Error(written.Pos, diag.CheckSchedule, "%s cannot be %q", key, written.Text).
				Hintf("write a time above zero, such as 4h")))
		}
	}
	// Prow's cron library panics on a time zone with nothing after it.
	if cron := d.Body.Get("cron"); strings.HasPrefix(cron.String(), "TZ=") && !strings.Contains(cron.Text, " ") {
		d.fail(cron.Cite(diag.Error(cron.Pos, diag.CheckSchedule, "cron cannot be %q", cron.Text).
			Hintf("write five fields, such as 0 4 * * *")))
	}
}

func (d *draft) fillSchedule() {
	if d.Body.Get("cron") != nil || d.Body.Get("interval") != nil || d.Body.Get("minimum_interval") != nil {
		d.checkSchedule()
		return
	}
	every := d.Rendered.Get("every")
	if every == nil {
		d.fail(diag.Error(d.Pos(), diag.CheckSchedule, "the periodic has no schedule").Hintf("add every: 24h"))
		return
	}
	period, err := schedule.ParsePeriod(every.Text)
	switch {
	case err != nil || period < time.Minute || period%time.Minute != 0:
		d.fail(every.Cite(diag.Error(every.Pos, diag.CheckSchedule, "every cannot be %q", every.Text).
			Hintf("write whole minutes or more, with the unit: 30m, 8h or 7d")))
	case schedule.CronCanKeep(period) && !d.written("cron"):
		d.Every = period
		d.EveryPos = every.Pos
	case !d.written("interval"):
		d.Body = d.Body.With("interval", tree.NewText(english.Duration(period), every.Pos))
	default:
		d.fail(diag.Error(every.Pos, diag.CheckSchedule, "every: %s needs an interval here, and the job sets that to null", every.Text).
			Hintf("remove the null, or use a period that divides a day"))
	}
}

// StartAt gives a job with a period its cron, starting that many minutes into each period.
func (j *Job) StartAt(minutes int) {
	j.Body = inKeyOrder(j.Body.With("cron", tree.NewText(schedule.Cron(j.Every, minutes), j.EveryPos)))
}
