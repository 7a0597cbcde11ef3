/* Holds a pod's namespaces. With any argument it exits, which kubeadm's upgrade check relies on. */
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv) {
#ifndef IGNORE_ARGUMENTS
  if (argc > 1) return 0;
#endif
  signal(SIGCHLD, SIG_IGN);
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGINT);
  sigaddset(&stop, SIGTERM);
  sigprocmask(SIG_BLOCK, &stop, NULL);
  int received;
  return sigwait(&stop, &received);
}
