#pragma once

#include <string_view>

namespace rein::sandbox {

/// Where common programs store keys and sessions. A whole folder is listed if builds do not need
/// it, since the files in it are often replaced.
constexpr std::string_view credential_stores =
    "~/.ssh ~/.gnupg ~/.password-store ~/.pki ~/.netrc ~/.git-credentials ~/.git-credential-cache "
    "~/.aws ~/.azure ~/.kube ~/.docker ~/.oci ~/.vault-token ~/.terraform.d/credentials.tfrc.json "
    "~/.config/gcloud ~/.config/gh ~/.config/glab-cli ~/.config/hub ~/.config/git/credentials "
    "~/.config/containers/auth.json ~/.config/rclone ~/.config/op ~/.config/sops ~/.config/doctl "
    "~/.npmrc ~/.pypirc ~/.cargo/credentials ~/.cargo/credentials.toml ~/.gem/credentials "
    "~/.pgpass ~/.my.cnf ~/.s3cfg ~/.boto ~/.cache/huggingface/token "
    "~/.cache/huggingface/stored_tokens "
    "~/.claude ~/.claude.json ~/.codex ~/.gemini ~/.pi ~/.config/github-copilot "
    "~/.local/share/keyrings ~/.local/share/kwalletd ~/.mozilla ~/.thunderbird ~/.config/chromium "
    "~/.config/google-chrome ~/.config/BraveSoftware ~/.config/microsoft-edge ~/.Xauthority "
    "~/.bash_history ~/.zsh_history ~/.zhistory ~/.histfile ~/.sh_history ~/.history "
    "~/.ash_history "
    "~/.local/share/fish/fish_history ~/.local/share/atuin ~/.config/nushell/history.txt "
    "~/.python_history ~/.node_repl_history ~/.irb_history ~/.psql_history ~/.mysql_history "
    "~/.sqlite_history ~/.rediscli_history ~/.dbshell ~/.viminfo "
    "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /etc/krb5.keytab "
    "/etc/ssh/ssh_host_rsa_key /etc/ssh/ssh_host_ecdsa_key /etc/ssh/ssh_host_ed25519_key";

/// Variables that move such a store elsewhere.
constexpr std::string_view credential_locations =
    "AWS_SHARED_CREDENTIALS_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG DOCKER_CONFIG GH_CONFIG_DIR "
    "GNUPGHOME GOOGLE_APPLICATION_CREDENTIALS HISTFILE KUBECONFIG NETRC PASSWORD_STORE_DIR "
    "XAUTHORITY AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE "
    "AZURE_FEDERATED_TOKEN_FILE";

/// Variables that hold a credential, or lead to a socket of the host.
constexpr std::string_view withheld_variables =
    "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AZURE_CLIENT_SECRET "
    "CARGO_REGISTRY_TOKEN CI_JOB_TOKEN GH_TOKEN GITHUB_TOKEN GITLAB_TOKEN NODE_AUTH_TOKEN "
    "NPM_TOKEN AWS_CONTAINER_AUTHORIZATION_TOKEN IDENTITY_HEADER "
    "TWINE_PASSWORD VAULT_TOKEN SSH_AUTH_SOCK GPG_AGENT_INFO DBUS_SESSION_BUS_ADDRESS DISPLAY "
    "WAYLAND_DISPLAY TMUX XDG_RUNTIME_DIR";

}  // namespace rein::sandbox
