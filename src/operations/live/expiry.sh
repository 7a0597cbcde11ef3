# shellcheck shell=bash
# Prints when this node's certificates expire, as "kind seconds-since-1970" lines.
export LC_ALL=C TZ=UTC

for file in /etc/kubernetes/pki/{,etcd/}*.crt /var/lib/kubelet/pki/kubelet-client-current.pem; do
  [[ -f $file ]] || continue
  end=$(openssl x509 -noout -enddate -in "$file") && echo "kubernetes $(date -d "${end#*=}" +%s)"
done

for file in $(sshd -T 2>/dev/null | awk '$1 == "hostcertificate" { print $2 }'); do
  end=$(ssh-keygen -L -f "$file" | awk '$1 == "Valid:" && $4 == "to" { print $5 }')
  [[ -z $end ]] || echo "ssh $(date -d "$end" +%s)"
done
