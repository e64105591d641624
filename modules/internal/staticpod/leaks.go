package staticpod

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/modules/internal/hold"
)

// Leaks says, in sentences, why a recorded gate cannot be trusted to hold its
// pod down. It needs no kubelet.
func (g *Gate) Leaks(ctx context.Context) []string {
	folder, err := ReadFolder(g.State.Settings.PodPath)
	if err != nil {
		return []string{"cannot tell whether the gate holds: " + err.Error()}
	}
	var leaks []string
	switch err := g.CheckFiles(); {
	case err != nil:
		leaks = append(leaks, err.Error())
	case g.Staged():
	case g.State.Phase == Opening:
		leaks = append(leaks, fmt.Sprintf("the manifest is back at %s, and the pod has not passed its health check", g.State.Manifest))
	default:
		leaks = append(leaks, fmt.Sprintf("the manifest is at %s, where the kubelet reads it", g.State.Manifest))
	}
	for _, stray := range folder.Strays(g) {
		leaks = append(leaks, fmt.Sprintf("%s defines the pod too, and the kubelet reads it", stray))
	}
	if running, err := g.running(ctx, folder); err != nil {
		leaks = append(leaks, "cannot tell whether the pod runs: "+err.Error())
	} else if len(running) > 0 {
		leaks = append(leaks, "the pod is not down: "+strings.Join(running, ", "))
	}
	return leaks
}

func (g *Gate) running(ctx context.Context, folder *Folder) ([]string, error) {
	runtime, err := Connect(ctx, g.State.Settings.Socket)
	if err != nil {
		return nil, err
	}
	defer runtime.Close()
	node := Node{Runtime: runtime, Name: g.State.Settings.Node, Pods: folder.Pods()}
	return node.Running(ctx, g.Pod)
}

// Orphans lists the manifests that are staged in the running kubelet's folder
// but have no readable record. It finds none if that folder cannot be read.
func Orphans() []*Gate {
	kubelet, err := FindKubelet()
	if err != nil {
		return nil
	}
	settings, err := kubelet.Settings()
	if err != nil || settings.PodPath == "" {
		return nil
	}
	folder, err := ReadFolder(settings.PodPath)
	if err != nil {
		return nil
	}
	records, _ := Store.List()
	var orphans []*Gate
	for _, file := range folder.Staged {
		// An edit may have renamed the pod, and a link may give the folder a second path.
		recorded := slices.ContainsFunc(records, func(r *hold.Record[State]) bool {
			return filepath.Base(r.State.Manifest) == filepath.Base(file.Path)
		})
		if !recorded {
			orphans = append(orphans, NewGate(file.Pod, file.Path))
		}
	}
	return orphans
}
