package rehearse

import corev1 "k8s.io/api/core/v1"

const (
	secretKind    = "secret"
	configMapKind = "ConfigMap"
	accountKind   = "service account"
	claimKind     = "volume claim"
)

// A reference is an object without which a pod cannot start.
type reference struct{ kind, name, key string }

func (r reference) String() string { return r.kind + " " + r.name }

func containers(spec *corev1.PodSpec) (all []*corev1.Container) {
	for i := range spec.InitContainers {
		all = append(all, &spec.InitContainers[i])
	}
	for i := range spec.Containers {
		all = append(all, &spec.Containers[i])
	}
	return all
}

type referenceList []reference

func (l *referenceList) add(optional *bool, needed reference) {
	if optional == nil || !*optional {
		*l = append(*l, needed)
	}
}

func references(spec *corev1.PodSpec) []reference {
	var list referenceList
	if spec.ServiceAccountName != "" {
		list.add(nil, reference{kind: accountKind, name: spec.ServiceAccountName})
	}
	for _, volume := range spec.Volumes {
		list.addVolume(volume)
	}
	for _, container := range containers(spec) {
		list.addVariables(container)
	}
	return list
}

func (l *referenceList) addVolume(volume corev1.Volume) {
	switch {
	case volume.Secret != nil:
		l.add(volume.Secret.Optional, reference{kind: secretKind, name: volume.Secret.SecretName})
		for _, item := range volume.Secret.Items {
			l.add(volume.Secret.Optional, reference{secretKind, volume.Secret.SecretName, item.Key})
		}
	case volume.ConfigMap != nil:
		l.add(volume.ConfigMap.Optional, reference{kind: configMapKind, name: volume.ConfigMap.Name})
	case volume.PersistentVolumeClaim != nil:
		l.add(nil, reference{kind: claimKind, name: volume.PersistentVolumeClaim.ClaimName})
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				l.add(source.Secret.Optional, reference{kind: secretKind, name: source.Secret.Name})
			}
			if source.ConfigMap != nil {
				l.add(source.ConfigMap.Optional, reference{kind: configMapKind, name: source.ConfigMap.Name})
			}
		}
	}
}

func (l *referenceList) addVariables(container *corev1.Container) {
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.SecretKeyRef != nil:
			l.add(from.SecretKeyRef.Optional, reference{secretKind, from.SecretKeyRef.Name, from.SecretKeyRef.Key})
		case from.ConfigMapKeyRef != nil:
			l.add(from.ConfigMapKeyRef.Optional, reference{kind: configMapKind, name: from.ConfigMapKeyRef.Name})
		}
	}
	for _, from := range container.EnvFrom {
		if from.SecretRef != nil {
			l.add(from.SecretRef.Optional, reference{kind: secretKind, name: from.SecretRef.Name})
		}
		if from.ConfigMapRef != nil {
			l.add(from.ConfigMapRef.Optional, reference{kind: configMapKind, name: from.ConfigMapRef.Name})
		}
	}
}
