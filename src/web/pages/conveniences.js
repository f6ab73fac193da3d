// Every page works without this.

for (const button of document.querySelectorAll('[data-copy]')) {
  button.hidden = !navigator.clipboard
  button.setAttribute('aria-live', 'polite')
  button.addEventListener('click', async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent)
    button.textContent = 'Copied'
    setTimeout(() => {
      button.textContent = 'Copy'
    }, 2000)
  })
}

// A browser may keep the page as it is for Back, whatever its headers say.
addEventListener('pagehide', () => document.querySelector('[data-secret]')?.remove())

// A reload should neither send a form again nor repeat a notice.
const { address } = document.body.dataset
if (address !== undefined) history.replaceState(null, '', address || location.href)

// Browsers on phones ignore `autofocus`.
document.querySelector('[autofocus]')?.scrollIntoView({ block: 'center' })
