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

// A reload must neither send a form again, which would make a second key, nor repeat a notice.
const address = document.querySelector('[data-address]')?.dataset.address
if (address) history.replaceState(null, '', address)
