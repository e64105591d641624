# The kubelet that runs static pods in tests/lab: the one on the PATH, or else conda-forge's.
folder=$INTERLOCK_TOOLS/kubelet

# Old kubelets have clouds built in, and ask their metadata services at start-up.
knows_clouds() { grep -qaE 'legacy-cloud-providers|credentialprovider/(aws|azure|gcp)|cloudinfo/(aws|azure|gce)' "$1"; }

if own=$(command -v kubelet) && [[ $own != "$folder"/* ]] && ! knows_clouds "$own"; then
  rm -rf "$folder"
  mkdir -p "$folder/bin"
  ln -s "$own" "$folder/bin/kubelet"
else
  conda kubelet 'kubernetes-node>=1.34'
fi
