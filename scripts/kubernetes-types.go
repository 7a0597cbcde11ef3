// Prints the names and types of the settings that drover passes on, as one version of Kubernetes declares them.
package main

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"

	proxy "k8s.io/kube-proxy/config/v1alpha1"
	kubelet "k8s.io/kubelet/config/v1beta1"
	kubeadm "k8s.io/kubernetes/cmd/kubeadm/app/apis/kubeadm/v1beta4"
)

type object = map[string]any

func describe(t reflect.Type) any {
	if t.Kind() == reflect.Pointer {
		return describe(t.Elem())
	}
	// A type that reads itself, such as Duration, is known by its name.
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return t.Name()
	}
	switch t.Kind() {
	case reflect.Slice:
		return object{"list": describe(t.Elem())}
	case reflect.Map:
		return object{"map": describe(t.Elem())}
	case reflect.Struct:
		return object{"fields": addFields(object{}, t)}
	}
	return t.Kind().String()
}

func addFields(fields object, t reflect.Type) object {
	for i := range t.NumField() {
		field := t.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-" || !field.IsExported():
		case name == "" && field.Anonymous:
			addFields(fields, field.Type)
		case name == "":
			fields[field.Name] = describe(field.Type)
		default:
			fields[name] = describe(field.Type)
		}
	}
	return fields
}

func main() {
	err := json.NewEncoder(os.Stdout).Encode(object{
		"kubeadm":   describe(reflect.TypeFor[kubeadm.ClusterConfiguration]()),
		"kubelet":   describe(reflect.TypeFor[kubelet.KubeletConfiguration]()),
		"kubeProxy": describe(reflect.TypeFor[proxy.KubeProxyConfiguration]()),
	})
	if err != nil {
		panic(err)
	}
}
