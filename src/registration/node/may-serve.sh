# shellcheck shell=bash
# keepalived's check: this master may hold the endpoint while its API server is ready and has the cluster's data.
curl -fsk --noproxy '*' -m 5 -o /dev/null https://127.0.0.1:6443/readyz
wanted=$(marked data)
[[ $wanted ]] || exit 0

# A busy API server queues the question, so it is asked only until these processes have answered it once.
checked=/run/drover-data-checked
processes=$(pidof etcd kube-apiserver || true)
[[ $processes && -e $checked && $(<$checked) == "$wanted $processes" ]] && exit 0
[[ $(served_data) == "$wanted" ]] || die "The API server does not have the cluster's data."
echo "$wanted $processes" >$checked
