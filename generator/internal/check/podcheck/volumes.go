package podcheck

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) volumes(list *field.Path) {
	names := map[string]bool{}
	for i := range c.spec.Volumes {
		at := list.Index(i)
		volume := &c.spec.Volumes[i]
		c.valid(at.Child("name"), volume.Name, validation.IsDNS1123Label)
		c.unique(at.Child("name"), volume.Name, names)
		// With no source, the server makes it an emptyDir.
		if countSources(&volume.VolumeSource) > 1 {
			c.refuse(at, volume.Name, "has more than one source; set the one that is inherited to null")
		}
		c.volumeSource(at, &volume.VolumeSource)
	}
}

// countSources counts the fields that are set, each of which is one kind of volume.
func countSources(source *corev1.VolumeSource) (n int) {
	kinds := reflect.ValueOf(source).Elem()
	for i := range kinds.NumField() {
		n += count(!kinds.Field(i).IsZero())
	}
	return n
}

func (c *checker) volumeSource(at *field.Path, source *corev1.VolumeSource) {
	if host := source.HostPath; host != nil {
		c.required(at.Child("hostPath", "path"), host.Path)
		c.noBacksteps(at.Child("hostPath", "path"), host.Path)
		oneOf(c, at.Child("hostPath", "type"), orZero(host.Type),
			"DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice")
	}
	if limit := orZero(source.EmptyDir).SizeLimit; limit != nil && limit.Sign() < 0 {
		c.refuse(at.Child("emptyDir", "sizeLimit"), "", "cannot be below zero")
	}
	if secret := source.Secret; secret != nil {
		c.required(at.Child("secret", "secretName"), secret.SecretName)
		c.files(at.Child("secret"), secret.DefaultMode, secret.Items)
	}
	if configMap := source.ConfigMap; configMap != nil {
		c.required(at.Child("configMap", "name"), configMap.Name)
		c.files(at.Child("configMap"), configMap.DefaultMode, configMap.Items)
	}
	if claim := source.PersistentVolumeClaim; claim != nil {
		c.required(at.Child("persistentVolumeClaim", "claimName"), claim.ClaimName)
	}
	if source.CSI != nil {
		c.required(at.Child("csi", "driver"), source.CSI.Driver)
	}
	if nfs := source.NFS; nfs != nil && (nfs.Server == "" || !strings.HasPrefix(nfs.Path, "/")) {
		c.refuse(at.Child("nfs"), "", "needs a server and an absolute path")
	}
	if source.Ephemeral != nil && source.Ephemeral.VolumeClaimTemplate == nil {
		c.required(at.Child("ephemeral", "volumeClaimTemplate"), "")
	}
	for i, item := range orZero(source.DownwardAPI).Items {
		c.relative(at.Child("downwardAPI", "items").Index(i).Child("path"), item.Path)
	}
	if projected := source.Projected; projected != nil {
		c.mode(at.Child("projected", "defaultMode"), projected.DefaultMode)
		for i, part := range projected.Sources {
			c.projection(at.Child("projected", "sources").Index(i), part)
		}
	}
}

func (c *checker) projection(at *field.Path, part corev1.VolumeProjection) {
	const shortestToken, longestToken = 600, 1 << 32
	if count(part.Secret != nil, part.ConfigMap != nil, part.DownwardAPI != nil, part.ServiceAccountToken != nil) > 1 {
		c.refuse(at, "", "has more than one source; give each an item of its own")
	}
	if part.Secret != nil {
		c.required(at.Child("secret", "name"), part.Secret.Name)
		c.files(at.Child("secret"), nil, part.Secret.Items)
	}
	if part.ConfigMap != nil {
		c.required(at.Child("configMap", "name"), part.ConfigMap.Name)
		c.files(at.Child("configMap"), nil, part.ConfigMap.Items)
	}
	if token := part.ServiceAccountToken; token != nil {
		c.required(at.Child("serviceAccountToken", "path"), token.Path)
		c.relative(at.Child("serviceAccountToken", "path"), token.Path)
		c.inRange(at.Child("serviceAccountToken", "expirationSeconds"), token.ExpirationSeconds, shortestToken, longestToken)
	}
}

func (c *checker) files(at *field.Path, defaultMode *int32, items []corev1.KeyToPath) {
	c.mode(at.Child("defaultMode"), defaultMode)
	for i, item := range items {
		itemAt := at.Child("items").Index(i)
		c.required(itemAt.Child("key"), item.Key)
		c.required(itemAt.Child("path"), item.Path)
		c.relative(itemAt.Child("path"), item.Path)
		c.mode(itemAt.Child("mode"), item.Mode)
	}
}

func (c *checker) mode(at *field.Path, mode *int32) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		c.refuse(at, "", "is %d, which is no file mode: start an octal number with 0, as in 0644", *mode)
	}
}

func (c *checker) relative(at *field.Path, path string) {
	if strings.HasPrefix(path, "/") {
		c.refuse(at, path, "must be a relative path")
	}
	c.noBacksteps(at, path)
}

func (c *checker) noBacksteps(at *field.Path, path string) {
	if slices.Contains(strings.Split(path, "/"), "..") {
		c.refuse(at, path, "cannot hold ..")
	}
}

func (c *checker) mounts(list *field.Path, container *corev1.Container) {
	paths := map[string]bool{}
	for i, mount := range container.VolumeMounts {
		at := list.Index(i)
		if !slices.ContainsFunc(c.spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name }) {
			c.refuse(at.Child("name"), mount.Name, "cannot be %q: the pod has no such volume", mount.Name)
		}
		c.required(at.Child("mountPath"), mount.MountPath)
		c.unique(at.Child("mountPath"), mount.MountPath, paths)
		c.relative(at.Child("subPath"), mount.SubPath)
		c.relative(at.Child("subPathExpr"), mount.SubPathExpr)
		if mount.SubPath != "" && mount.SubPathExpr != "" {
			c.refuse(at.Child("subPathExpr"), mount.SubPathExpr, "cannot stand beside subPath")
		}
		propagation := orZero(mount.MountPropagation)
		oneOf(c, at.Child("mountPropagation"), propagation, "None", "HostToContainer", "Bidirectional")
		if propagation == corev1.MountPropagationBidirectional && !orZero(orZero(container.SecurityContext).Privileged) {
			c.refuse(at.Child("mountPropagation"), string(propagation), "can be Bidirectional only in a privileged container")
		}
	}
}
