#!/bin/bash
# images.sh OUT PROGRAMS [MIRROR]: writes OUT/NAME.tar for each layer of the suite's images. PROGRAMS holds agnhost,
# nonewprivs and sample-apiserver.
set -euo pipefail
umask 022
out=$1 programs=$2
shift 2
root=$out/debian

mmdebstrap --quiet --mode=root --variant=essential --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
  --include=busybox-static,curl,bind9-dnsutils,netcat-openbsd,iproute2,nginx-light,netbase,openssl bookworm "$root" "$@"
# The real images' sh hands on variables whose names have a dash. Of Debian's shells only bash does.
ln -sf bash "$root/usr/bin/sh"
for name in $("$root/bin/busybox" --list); do
  [[ -L $root/usr/bin/$name || -e $root/usr/bin/$name || -e $root/usr/sbin/$name ]] || ln -s busybox "$root/usr/bin/$name"
done
cat >"$root/etc/nginx/nginx.conf" <<'END'
pid /tmp/nginx.pid;
events {}
http { access_log /dev/stdout; server { listen 80; root /usr/share/nginx/html; } }
END
chroot "$root" openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=localhost -days 3650 -keyout /localhost.key -out /localhost.crt 2>/dev/null
chmod 644 "$root/localhost.key"
mkdir "$root/uploads"
echo "user-defined-in-image:x:1000:1000::/:/bin/sh" >>"$root/etc/passwd"
printf '%s\n' user-defined-in-image:x:1000: group-defined-in-image:x:50000:user-defined-in-image >>"$root/etc/group"
install "$programs/agnhost" "$root/agnhost"
ln -s agnhost "$root/agnhost-2"
install -m 4755 "$programs/nonewprivs" "$root/usr/local/bin/nnp"

# In the image busybox, every command but sh is busybox's.
mkdir -p "$out"/busybox/{bin,etc,root,var,usr}
mkdir -m 1777 "$out/busybox/tmp"
ln -s ../bin "$out/busybox/usr/bin"
cp "$root"/etc/{passwd,group} "$out/busybox/etc"
cp "$root/bin/busybox" "$out/busybox/bin"
cp "$root/bin/bash" "$out/busybox/bin/sh"
for library in $(chroot "$root" ldd /bin/bash | grep -oP '\s\K/\S+'); do
  chroot "$root" cat "$library" | install -D /dev/stdin "$out/busybox$library"
done
for name in $("$root/bin/busybox" --list); do [[ -e $out/busybox/bin/$name ]] || ln -s busybox "$out/busybox/bin/$name"; done

install -D "$programs/sample-apiserver" "$out/sample-apiserver/sample-apiserver"
for name in kitten nautilus; do
  mkdir "$out/$name"
  echo "{\"image\": \"$name.jpg\"}" >"$out/$name/data.json"
done

for name in debian busybox sample-apiserver kitten nautilus; do
  tar -C "$out/$name" -cf "$out/$name.tar" .
  rm -rf --one-file-system "${out:?}/$name"
done
