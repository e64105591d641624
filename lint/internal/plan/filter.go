package plan

import (
	"fmt"
	"iter"
	"slices"

	"github.com/interlock/interlock/lint/internal/display"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func changes(step *simulate.Step) bool {
	return !step.DryRun && slices.ContainsFunc(step.Events, func(e *simulate.Event) bool { return e.Changes() })
}

func (d *painter) servicesOf(step *simulate.Step) (services []string) {
	for _, event := range step.Events {
		concerned := d.states.concerned(event)
		if simulate.IsOff(event.When) { // the picture follows only what happens by default
			concerned = append(concerned, d.servicesBehindSwitch(event)...)
		}
		for _, service := range concerned {
			if service = d.Redact(service); !slices.Contains(services, service) {
				services = append(services, service)
			}
		}
	}
	return services
}

func (d *painter) servicesBehindSwitch(e *simulate.Event) (services []string) {
	if keepsRunning(e) || e.Stops() && e.Service != "" {
		services = append(services, e.Service)
	}
	for _, link := range d.State.Readers(e) {
		if !link.Doubts.Has(unsureLink) {
			services = append(services, link.Service)
		}
	}
	return services
}

// chosenRuns yields what the filters leave. A service that the run never touches is an error, not an empty plan.
func (p Plan) chosenRuns() (iter.Seq[simulate.Run], error) {
	about := map[*simulate.Step]bool{}
	if p.Service != "" {
		var known []string
		d := p.newPainter()
		for _, step := range p.Steps {
			services := d.servicesOf(step)
			about[step], known = slices.Contains(services, p.Service), append(known, services...)
		}
		if slices.Sort(known); known == nil {
			return nil, fmt.Errorf("--service %s: the run starts, stops and reconfigures no service", p.Service)
		} else if !slices.Contains(known, p.Service) {
			return nil, fmt.Errorf("--service %s: the run does nothing to it; its services are %s", p.Service, display.Some(slices.Compact(known), 40))
		}
	}
	return func(yield func(simulate.Run) bool) {
		for run := range p.Runs() {
			if (p.Service == "" || about[run.Step]) && (!p.Changes || changes(run.Step)) && !yield(run) {
				return
			}
		}
	}, nil
}
