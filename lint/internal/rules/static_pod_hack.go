package rules

import (
	"path"

	"github.com/interlock/interlock/lint/internal/effect"
)

func init() {
	register(&Rule{
		Name:     "static-pod-hack",
		Summary:  "A copy of a manifest is left in the static pod folder, or a manifest is broken on purpose to stop its pod.",
		Protects: Clusters,
		Severity: Error,
		Check:    checkStaticPodHacks,
	})
}

func checkStaticPodHacks(p *Pass) {
	for _, write := range p.Of(effect.Write) {
		if write.Runtime != effect.StaticPod {
			continue
		}
		f := Finding{Pos: write.Step.Pos, Hosts: p.Describe(write)}
		switch {
		case write.KeepsCopy:
			f.Message = "the backup of " + path.Base(write.Path) + " stays in the static pod folder, where the kubelet runs it as a rival of the new manifest"
			f.Help = "drop the backup option, and copy the manifest to another folder first"
		case isSpareManifest(write):
			f.Message = "the kubelet also reads " + path.Base(write.Path) + ", whatever it is called, so the pod goes on running from it"
			f.Help = "put the copy outside the folder, or begin its name with a dot; to stop a pod, use kube_manifest_gate"
		case effect.HasAnyWord(write.Image, "fake invalid bogus dummy broken nonexistent nonexisting doesnotexist exist nosuchimage kill disabled stopped"):
			f.Severity = Warning
			f.Message = "the manifest of " + write.Service + " is broken on purpose to stop the pod: " +
				"nothing shows that it has stopped, and the kubelet tries to pull that image"
			f.Help = "use kube_manifest_gate with `state: closed`, and `state: open` to bring the pod back"
		default:
			continue
		}
		p.Report(f)
	}
}

// isSpareManifest reports whether a write makes a second file for one pod in the folder.
func isSpareManifest(write *Event) bool {
	moved := anyOf(write.Step.Events, func(e *Event) bool { return e.Kind == effect.Remove && e.Path == write.From })
	return isSpareName(write.Path) || effect.InManifestDir(write.From) && write.From != write.Path && !moved && !isSpareName(write.From)
}

func isSpareName(file string) bool {
	extension := path.Ext(file)
	saysSpare := !effect.Unknown(extension) && effect.HasAnyWord(extension, "bak backup bkp old orig save saved disabled off tmp new")
	return saysSpare || file[len(file)-1] == '~'
}
