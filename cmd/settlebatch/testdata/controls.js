// Finds a page's controls by the words that a person sees. A function that acts returns a complaint, or "".

const squeezed = (text) => text.replace(/\s+/g, " ").trim();

function textsOf(selector) {
  return [...document.querySelectorAll(selector)].map((element) => squeezed(element.innerText));
}

function namesOf(control) {
  const labels = [...(control.labels ?? [])].map((label) => label.textContent);
  return [control.innerText, control.getAttribute("aria-label"), ...labels].filter(Boolean).map(squeezed);
}

// Counts the steps up from a control to the first element that has the text.
function distance(control, text) {
  let steps = 0;
  for (let element = control; element; element = element.parentElement) {
    if (squeezed(element.innerText).includes(text)) {
      return steps;
    }
    steps++;
  }
  return Infinity;
}

// Keeps those that pass the test, unless none does.
function prefer(controls, test) {
  const passing = controls.filter(test);
  return passing.length > 0 ? passing : controls;
}

function focusOne(selector, words, near) {
  let found = [...document.querySelectorAll(selector)].filter(
    (control) => control.checkVisibility() && namesOf(control).some((name) => name.startsWith(words)),
  );
  if (near) {
    const nearest = Math.min(...found.map((control) => distance(control, near)));
    found = found.filter((control) => nearest < Infinity && distance(control, near) === nearest);
  }
  found = prefer(found, (control) => namesOf(control).includes(words));
  found = prefer(found, (control) => control.closest("main"));
  if (found.length === 0) {
    return `nothing is called "${words}"` + (near ? ` near "${near}"` : "");
  }
  if (new Set(found.map((control) => control.href ?? control)).size > 1) {
    return `${found.length} controls are called "${words}"; choose one with within`;
  }
  found[0].focus();
  return document.activeElement === found[0] ? "" : `"${words}" can't take the focus`;
}

function focusAction(words, near) {
  const complaint = focusOne("a[href], button, summary", words, near);
  const button = document.activeElement;
  const unfit = button.form && !button.formNoValidate && button.form.querySelector(":invalid:not(fieldset)");
  return complaint || (unfit ? `the browser won't send the field ${unfit.name}: ${unfit.validationMessage}` : "");
}

function focusField(words, near) {
  return focusOne("input, select, textarea", words, near);
}

function fillField(words, near, value) {
  const complaint = focusField(words, near);
  if (complaint) {
    return complaint;
  }
  const field = document.activeElement;
  if (!field.options) {
    field.value = value;
    return "";
  }
  const options = [...field.options].filter((option) => option.text.startsWith(value));
  const [option] = prefer(options, (option) => option.text === value);
  if (!option) {
    return `"${words}" has no option "${value}"`;
  }
  option.selected = true;
  return "";
}
